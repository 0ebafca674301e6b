"""The calls that each outside service takes, and how its replies are read."""
