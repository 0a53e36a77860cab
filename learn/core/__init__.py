"""Training each kind of core: plain functions from training data and settings to its parts."""
