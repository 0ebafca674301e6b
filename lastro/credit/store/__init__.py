"""The credit tables. Each function runs in its caller's transaction."""
