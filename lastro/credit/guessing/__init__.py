"""A sources document from a sample file."""
