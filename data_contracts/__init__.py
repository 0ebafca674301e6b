"""A Pydantic model for every JSON handoff, and the same rules checked by column."""
