"""From a design to a bitstream."""

from .building import build
from .sensing import Sensor

__all__ = ["Sensor", "build"]
