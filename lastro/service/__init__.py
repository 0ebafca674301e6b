"""What running as a service keeps and decides: accepted work, alerts and clean-up."""
