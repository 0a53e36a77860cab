"""Searching for the best design that fits a board."""

from .search import tune

__all__ = ["tune"]
