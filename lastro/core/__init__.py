"""What every part shares: settings, errors, the database, HTTP and masking."""
