"""The rules of research, as pure functions."""
