"""Networks of phase-locked loops."""
