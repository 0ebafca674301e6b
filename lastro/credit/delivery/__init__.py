"""The queue of updates is sent to an HTTP credit system."""
