"""Fitting readouts, and rounding them to the chip's integers."""
