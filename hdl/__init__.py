"""Amaranth components, and their export as Verilog."""

from .core import CoreHardware
from .kinds import hardware

__all__ = ["CoreHardware", "hardware"]
