"""The credit update: events from files and APIs become credit-record updates, exactly once."""
