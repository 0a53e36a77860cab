"""What the cores built on a reservoir of either sort have in common."""

from typing import Annotated, Any, TypeAlias

from pydantic import Discriminator, Tag

from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.spec import Reservoir

from .spec import Core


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

    def state_name(self, index: int) -> str:
        inputs = self.input_states
        return f"input {index}" if index < inputs else f"neuron {index - inputs}"
