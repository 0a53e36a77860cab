"""From a design to a bitstream."""

from .building import build

__all__ = ["build"]
