"""The HTTP API and the console: parse, call, reply."""
