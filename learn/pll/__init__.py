"""The estimators for networks of phase-locked loops."""
