"""The pipeline that a network's neurons pass through in turn."""
