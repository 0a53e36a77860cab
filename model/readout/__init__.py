"""A forecaster's linear readout, the gate of a mixture of them, and LMS."""
