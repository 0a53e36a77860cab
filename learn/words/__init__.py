"""Training a spotter: what it is shown, and the classifier that it gets."""
