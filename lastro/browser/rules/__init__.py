"""The rules of browser sessions, as pure functions."""
