"""What every user and process shares: the cache, and the logs that limits and breakers read."""
