"""`lastro serve`: the web process, and the Prefect server and runner that it looks after."""
