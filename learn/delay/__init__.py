"""Making time-delay reservoirs."""
