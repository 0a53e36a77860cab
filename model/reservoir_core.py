"""What the cores built on a `Reservoir` have in common."""

from typing import Any

from .core import Core
from .reservoir import Reservoir

USUAL_LANES = 256


class ReservoirCore(Core):
    """A reservoir with something that reads its states."""

    reservoir: Reservoir

    def structure(self) -> dict[str, Any]:
        return {"arithmetic": self.reservoir.arithmetic.model_dump()}

    def lane_choices(self) -> list[int | None]:
        length = getattr(self.reservoir.arithmetic, "length", 0)
        return [1 << n for n in reversed(range(min(length, USUAL_LANES).bit_length()))] or [None]

    def rough_clocks(self, lanes: int | None = None) -> int:
        length = getattr(self.reservoir.arithmetic, "length", 1)
        per_neuron = -(-length // max(lanes or USUAL_LANES, 1))
        return (
            self.reservoir.nodes * (per_neuron - 1)
            + (self.ports.states + 40) * self.ports.output_words
        )

    def state_name(self, index: int) -> str:
        channels = self.reservoir.channels
        return f"input {index}" if index < channels else f"neuron {index - channels}"
