"""A dense layer on the chip."""

from typing import Any

from bitpond.model.base.spec import Ints
from bitpond.model.dense.spec import Dense

from .engine import Engine
from .footprint import Footprint
from .memory import Region


class SerialDense(Engine[Dense]):
    """The synapses take turns. Its lanes are stream bits per clock."""

    def lane_counts(self) -> list[int]:
        return [1 << n for n in range(self.core.length.bit_length())]

    def regions(self) -> dict[str, Region]:
        weights = {"weight": (self.core.length.bit_length(), self.core.weights.ravel())}
        return {"weights": Region(weights, plastic=self.core.stdp is not None)}

    def structure(self) -> dict[str, Any]:
        return self.core.model_dump(exclude={"weights"})

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> Dense:
        weights = regions["weights"]["weight"].reshape(self.core.weights.shape)
        return self.core.replace(weights=weights)

    def rough_clocks(self) -> int:
        neurons, inputs = self.core.weights.shape
        per_synapse = self.core.length // self.lanes + bool(self.core.stdp)
        return int((neurons + 1) * (inputs * per_synapse + 20))

    def footprint(self) -> Footprint:
        (neurons, inputs), learns = self.core.weights.shape, bool(self.core.stdp)
        memories = [(self.core.length.bit_length(), inputs)] + [(5, inputs + neurons)] * 2 * learns
        cells = 250 + 5 * self.lanes + 300 * learns
        return super().footprint() + Footprint(cells, memories=tuple(memories))
