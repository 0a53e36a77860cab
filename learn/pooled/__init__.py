"""Training reservoirs whose states are pooled over time, as a classifier's are."""
