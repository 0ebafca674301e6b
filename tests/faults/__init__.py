"""The fault harness of the credit update. See docs/faults.md."""
