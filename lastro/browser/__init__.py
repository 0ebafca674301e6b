"""Browser sessions: a planner, a router that alone drives a browser, and a reporter."""
