"""The dialogue and its replies, as pure functions."""
