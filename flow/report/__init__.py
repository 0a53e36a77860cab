"""One page on how a design does, and why."""

from .page import report

__all__ = ["report"]
