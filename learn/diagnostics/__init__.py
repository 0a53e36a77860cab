"""Measuring what a reservoir does with an input."""
