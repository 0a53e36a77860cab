"""What the cores built on a reservoir of either sort have in common."""

from typing import Annotated, Any, TypeAlias

from pydantic import Discriminator, Tag

from bitpond.model.delay.spec import DelayLoop
from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import Region, reservoir_regions
from bitpond.model.network.spec import Reservoir

from .spec import Core

DRAIN_CLOCKS = 30


def _sort(reservoir: Any) -> str:
    looped = "kind" in reservoir if isinstance(reservoir, dict) else hasattr(reservoir, "kind")
    return "loop" if looped else "network"


AnyReservoir: TypeAlias = Annotated[
    Annotated[Reservoir, Tag("network")] | Annotated[DelayLoop, Tag("loop")], Discriminator(_sort)
]


class ReservoirCore(Core):
    """A network of neurons or a delay loop, with something that reads its states."""

    reservoir: AnyReservoir

    @property
    def network(self) -> Reservoir | None:
        """The reservoir, unless it is a loop."""
        return self.reservoir if isinstance(self.reservoir, Reservoir) else None

    @property
    def input_states(self) -> int:
        return self.reservoir.nodes - self.reservoir.neurons

    @property
    def passes(self) -> int:
        """How many times a row's states go by, one in each clock."""
        return 1

    def regions(self) -> dict[str, Region]:
        return reservoir_regions(self.network) if self.network else {}

    def structure(self) -> dict[str, Any]:
        return self.reservoir.model_dump(include={"arithmetic"} if self.network else None)

    def footprint(self, lanes: int) -> Footprint:
        return super().footprint(lanes) + self.reservoir.footprint(lanes)

    def lane_counts(self) -> list[int]:
        return [1 << n for n in range(self._of_streams("most_lanes").bit_length())]

    def rough_clocks(self, lanes: int | None = None) -> int:
        nodes, per_neuron = self.reservoir.nodes, self._of_streams("length") // self.lanes(lanes)
        return nodes * (per_neuron - 1) + (nodes + DRAIN_CLOCKS) * self.passes

    def slowest_row(self) -> int:
        scans = (self.reservoir.nodes + DRAIN_CLOCKS) * self.ports.output_words
        return super().slowest_row() + 2 * scans

    def state_name(self, index: int) -> str:
        inputs = self.input_states
        return f"input {index}" if index < inputs else f"neuron {index - inputs}"

    def _of_streams(self, name: str) -> int:
        """A figure of stochastic arithmetic, which is 1 for any other."""
        return int(getattr(self.network and self.network.arithmetic, name, 1))
