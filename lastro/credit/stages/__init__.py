"""The seven stages of a run, as plain functions."""
