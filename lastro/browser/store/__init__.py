"""The audit trail: the six tables, their view, and the screenshots on disk."""
