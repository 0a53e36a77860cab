"""Recordings and images, and the front ends that turn them into rows."""
