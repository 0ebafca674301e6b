"""Open Finance Brasil: what to ask of each endpoint, within its quota, and the events in its reply."""
