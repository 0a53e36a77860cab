"""The readout: dot products, the gate of a mixture, and LMS."""
