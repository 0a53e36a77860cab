"""Choosing what stands before the reservoir and after the readout."""
