"""Sensors that feed a core with no host: their specs and their model."""
