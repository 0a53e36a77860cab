"""Registers, multipliers, memories and other small pieces."""
