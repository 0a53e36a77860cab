"""Simulations of the hardware, and their comparison with the model."""
