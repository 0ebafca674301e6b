"""What drives a browser. Only the router task imports this package."""
