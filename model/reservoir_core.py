"""What the cores built on a `Reservoir` have in common."""

from typing import Any

from .core import Core
from .reservoir import Reservoir


class ReservoirCore(Core):
    """A reservoir with something that reads its states."""

    reservoir: Reservoir

    def structure(self) -> dict[str, Any]:
        return {"arithmetic": self.reservoir.arithmetic.model_dump()}

    def slowest_row(self) -> int:
        per_node = getattr(self.reservoir.arithmetic, "length", 1) + self.ports.output_words + 2
        return (self.reservoir.nodes + 64) * per_node

    def state_name(self, index: int) -> str:
        channels = self.reservoir.channels
        return f"input {index}" if index < channels else f"neuron {index - channels}"
