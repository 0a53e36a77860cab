"""Growing a network for its task."""
