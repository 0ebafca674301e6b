"""A router for each group of routes."""
