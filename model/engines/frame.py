"""The frame engine: a delay loop's classifier that can take a whole frame in each clock."""

from bitpond.model.core.classifier import Classifier
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.stages.spec import POOLED_BITS

from .engine import Engine
from .footprint import Footprint
from .loop import loop_footprint

TYPICAL_FRAMES = 24
"""Multipliers are shared as far as scoring still keeps up with words of this length."""
UNANSWERED = 4
"""How many words may be under way at once."""


class FrameClassifier(Engine[Classifier]):
    """Its lanes are nodes per clock, and any divisor of their number.

    Mask and weights are constants in the logic, so a new design needs a new bitstream.
    """

    whole_rows = True

    @staticmethod
    def runs(core: Classifier) -> bool:
        return core.kind == "delay"

    @property
    def loop(self) -> DelayLoop:
        """The core's reservoir."""
        assert isinstance(self.core.reservoir, DelayLoop)
        return self.core.reservoir

    def lane_counts(self) -> list[int]:
        return [count for count in range(1, self.loop.nodes + 1) if self.loop.nodes % count == 0]

    def usual_lanes(self) -> int:
        return 1

    @property
    def multipliers(self) -> int:
        """How many of the lanes' sums are scored in one clock."""
        turns = max(1, TYPICAL_FRAMES // (self.core.classes * self.core.segments))
        return -(-self.lanes // turns)

    @property
    def scoring_clocks(self) -> int:
        """How long a segment takes to score. The next one cannot end sooner."""
        turns = -(-self.lanes // self.multipliers)
        return self.rough_clocks() * (1 + self.core.classes * turns) + 1

    def rough_clocks(self) -> int:
        return self.loop.nodes // self.lanes

    def footprint(self) -> Footprint:
        core, lanes, span = self.core, self.lanes, self.multipliers
        bits, groups = self.loop.width + core.step_bits, self.rough_clocks()
        rows = core.segments * (self.scoring_clocks - groups - 1)
        memories = [(bits * lanes, groups)] * 2 + [(core.weight_bits * span, rows)]
        memories += [(core.score_bits + 1, UNANSWERED * (core.classes + 1))]
        memories += [(core.score_bits, core.classes)] * (core.segments > 1)
        cells = 24 * core.score_bits + 2 * lanes * bits + (span - 1) * (bits + core.weight_bits)
        multipliers = span * (1 + (bits > 16)) + 1 + (POOLED_BITS + core.step_bits > 16)
        own = Footprint(cells, multipliers, tuple(memories), core.score_bits)
        return loop_footprint(self.loop, lanes) + own
