"""What the cores built on a `Reservoir` have in common."""

from typing import Any

from .core import Core
from .reservoir import Reservoir


class ReservoirCore(Core):
    """A reservoir with something that reads its states."""

    reservoir: Reservoir

    def structure(self) -> dict[str, Any]:
        return {"arithmetic": self.reservoir.arithmetic.model_dump()}

    def state_name(self, index: int) -> str:
        channels = self.reservoir.channels
        return f"input {index}" if index < channels else f"neuron {index - channels}"
