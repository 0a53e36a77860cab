"""What the cores built on a `Reservoir` have in common."""

from typing import Any

from .core import Core
from .footprint import Footprint
from .reservoir import Reservoir


class ReservoirCore(Core):
    """A reservoir with something that reads its states."""

    reservoir: Reservoir

    @property
    def input_states(self) -> int:
        return self.reservoir.channels

    @property
    def passes(self) -> int:
        """How many times a row's states go by, one in each clock."""
        return 1

    def footprint(self, lanes: int) -> Footprint:
        return super().footprint(lanes) + self.reservoir.footprint(lanes)

    def structure(self) -> dict[str, Any]:
        return {"arithmetic": self.reservoir.arithmetic.model_dump()}

    def lane_counts(self) -> list[int]:
        most = getattr(self.reservoir.arithmetic, "most_lanes", 1)
        return [1 << n for n in range(most.bit_length())]

    def rough_clocks(self, lanes: int | None = None) -> int:
        nodes = self.reservoir.nodes
        per_neuron = getattr(self.reservoir.arithmetic, "length", 1) // self.lanes(lanes)
        return nodes * (per_neuron - 1) + (nodes + 30) * self.passes

    def slowest_row(self) -> int:
        return super().slowest_row() + 2 * (self.reservoir.nodes + 30) * self.ports.output_words

    def state_name(self, index: int) -> str:
        channels = self.reservoir.channels
        return f"input {index}" if index < channels else f"neuron {index - channels}"
