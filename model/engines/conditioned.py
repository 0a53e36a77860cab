"""Any engine, with its core's conditioners in front."""

from typing import Any, Self

from bitpond.model.base.spec import Ints
from bitpond.model.core.reservoir_core import ReservoirCore

from .engine import Engine
from .footprint import Footprint
from .memory import Region


class Conditioned(Engine[ReservoirCore]):
    """Rows go through the conditioners a word at a time, and their steps to the `bare` engine."""

    def __init__(self, core: ReservoirCore, bare: Engine[Any]) -> None:
        self.bare, self.name = bare, bare.name
        self.whole_answers, self.has_contents = bare.whole_answers, bare.has_contents
        super().__init__(core, bare.lanes)

    def with_lanes(self, lanes: int) -> Self:
        return type(self)(self.core, self.bare.with_lanes(lanes))

    def variants(self) -> list[Engine[Any]]:
        single = (each for each in self.bare.variants() if each.samples_per_clock == 1)
        return [Conditioned(self.core, bare) for bare in single]

    def lane_counts(self) -> list[int]:
        return self.bare.lane_counts()

    def usual_lanes(self) -> int:
        return self.bare.usual_lanes()

    def regions(self) -> dict[str, Region]:
        return self.bare.regions()

    def structure(self) -> dict[str, Any]:
        return self.bare.structure() | self.core.model_dump(include={"conditioning"})

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> ReservoirCore:
        return self.bare.with_learnt(regions).replace(conditioning=self.core.conditioning)

    def rough_clocks(self) -> int:
        return self._own_clocks() + self.bare.rough_clocks() // self.ports.rows_per_step

    def history_clocks(self) -> int:
        return self.bare.history_clocks()

    def slowest_row(self) -> int:
        return 4 * self._own_clocks() + self.bare.slowest_row()

    def real_time_clocks(self) -> int:
        own = sum(stage.most_clocks(words) for stage, words, _ in self.core.conditioners())
        return max(own, (own + self.bare.real_time_clocks()) // self.ports.rows_per_step + 1)

    def footprint(self) -> Footprint:
        stages = self.core.conditioners()
        own = (
            Footprint(stage.cells(words), memories=stage.memories()) for stage, words, _ in stages
        )
        return sum(own, self.bare.footprint())

    def _own_clocks(self) -> int:
        return sum(stage.clocks(words) for stage, words, _ in self.core.conditioners())
