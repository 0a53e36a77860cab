"""Amaranth components, and their export as Verilog."""

from .core.ports import CoreHardware
from .kinds import hardware

__all__ = ["CoreHardware", "hardware"]
