"""Checking hardware against the model."""

from .verification import verify

__all__ = ["verify"]
