"""A classifier on a time-delay reservoir, whose hardware can take a whole frame in each clock."""

from dataclasses import replace
from typing import Any, Literal

from bitpond.model.delay.spec import DelayLoop
from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import Region

from .classifier import POOLED_BITS, Classifier
from .ports import Ports

TYPICAL_FRAMES = 24
"""Multipliers are shared as far as scoring still keeps up with words of this length."""
UNANSWERED = 4
"""How many words may be under way at once."""


class DelayClassifier(Classifier):
    """It computes what a `Classifier` does. Its lanes are nodes per clock, and any divisor of K.

    Mask and weights are constants in the logic, so a new design needs a new bitstream.
    """

    kind: Literal["delay"] = "delay"  # type: ignore[assignment]
    reservoir: DelayLoop

    @property
    def ports(self) -> Ports:
        return replace(super().ports, whole_rows=True)

    def regions(self) -> dict[str, Region]:
        return {}

    def structure(self) -> dict[str, Any]:
        return self.model_dump()

    def lane_counts(self) -> list[int]:
        nodes = self.reservoir.nodes
        return [count for count in range(1, nodes + 1) if nodes % count == 0]

    def usual_lanes(self) -> int:
        return 1

    def multipliers(self, lanes: int) -> int:
        """How many of a group's `lanes` sums are scored in one clock."""
        turns = max(1, TYPICAL_FRAMES // (self.classes * self.segments))
        return -(-lanes // turns)

    def scoring_clocks(self, lanes: int) -> int:
        """How long a segment takes to score. The next one cannot end sooner."""
        groups = self.reservoir.nodes // lanes
        return groups * (1 + self.classes * -(-lanes // self.multipliers(lanes))) + 1

    def rough_clocks(self, lanes: int | None = None) -> int:
        return self.reservoir.nodes // self.lanes(lanes)

    def footprint(self, lanes: int) -> Footprint:
        loop, span = self.reservoir, self.multipliers(lanes)
        bits, groups = loop.width + self.step_bits, loop.nodes // lanes
        rows = self.segments * (self.scoring_clocks(lanes) - groups - 1)
        memories = [(bits * lanes, groups)] * 2 + [(self.weight_bits * span, rows)]
        memories += [(self.score_bits + 1, UNANSWERED * (self.classes + 1))]
        memories += [(self.score_bits, self.classes)] * (self.segments > 1)
        cells = 24 * self.score_bits + 2 * lanes * bits + (span - 1) * (bits + self.weight_bits)
        multipliers = span * (1 + (bits > 16)) + 1 + (POOLED_BITS + self.step_bits > 16)
        return loop.footprint(lanes) + Footprint(
            cells, multipliers, tuple(memories), self.score_bits
        )
