"""What the cores built on a `Reservoir` have in common."""

from typing import Any

from .core import Core
from .reservoir import Reservoir


class ReservoirCore(Core):
    """A reservoir with something that reads its states."""

    reservoir: Reservoir

    @property
    def input_states(self) -> int:
        return self.reservoir.channels

    def structure(self) -> dict[str, Any]:
        return {"arithmetic": self.reservoir.arithmetic.model_dump()}

    def lane_counts(self) -> list[int]:
        most = getattr(self.reservoir.arithmetic, "most_lanes", 1)
        return [1 << n for n in range(most.bit_length())]

    def rough_clocks(self, lanes: int | None = None) -> int:
        nodes = self.reservoir.nodes
        per_neuron = getattr(self.reservoir.arithmetic, "length", 1) // self.lanes(lanes)
        return nodes * (per_neuron - 1) + (nodes + 40) * self.ports.output_words

    def state_name(self, index: int) -> str:
        channels = self.reservoir.channels
        return f"input {index}" if index < channels else f"neuron {index - channels}"
