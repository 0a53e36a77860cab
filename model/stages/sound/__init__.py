"""A filter bank and a word finder: their specs, a plain reference, and compiled models."""
