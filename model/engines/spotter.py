"""The word finder, around whichever engine runs its classifier."""

from typing import Any

from bitpond.model.core.spotter import Spotter
from bitpond.model.stages.sound.spec import LEVEL_BITS

from .engine import Engine
from .footprint import Footprint
from .frame import FrameClassifier
from .memory import Region, address_bits
from .serial import SerialPooled

FINDER_CELLS = 480
SWEEP_CLOCKS, REPLAY_CLOCKS = 5, 6
"""What reading a kept frame takes beyond a clock a band, and what handing on a level takes."""


class SerialSpotter(Engine[Spotter]):
    """Each frame has all the kept ones read again. Its lanes are those of the `classifier`."""

    def __init__(self, core: Spotter, lanes: int | None = None) -> None:
        inner = core.classifier
        engine = FrameClassifier if FrameClassifier.runs(inner) else SerialPooled
        self.classifier: Engine[Any] = engine(inner, lanes)
        super().__init__(core, self.classifier.lanes)

    @property
    def buffer(self) -> tuple[int, int]:
        """The width and depth of the RAM that keeps the frames."""
        return LEVEL_BITS, self.core.finder.window << address_bits(self.core.bands)

    def lane_counts(self) -> list[int]:
        return self.classifier.lane_counts()

    def usual_lanes(self) -> int:
        return self.classifier.usual_lanes()

    def regions(self) -> dict[str, Region]:
        return self.classifier.regions()

    def structure(self) -> dict[str, Any]:
        inner = {"classifier": self.classifier.shape_id().hex()}
        return inner | self.core.model_dump(include={"finder"})

    def rough_clocks(self) -> int:
        """Half of all frames belong to words, and half the window is in use."""
        return (self._sweep_clocks() + self._replay_clocks()) // 2

    def real_time_clocks(self) -> int:
        core, classifier = self.core, self.classifier
        scans = len(core.weights) * (core.classes + 1) * (core.reservoir.nodes + 40)
        replay = core.finder.longest * (self._replay_clocks() + 20)
        return 2 * self._sweep_clocks() + replay + scans + classifier.history_clocks()

    def slowest_row(self) -> int:
        return 2 * SerialSpotter(self.core, 1).real_time_clocks()

    def footprint(self) -> Footprint:
        gathering = 16 * self.core.bands * self.classifier.whole_rows
        own = Footprint(FINDER_CELLS + gathering, scratch=(self.buffer,))
        return self.classifier.footprint() + own

    def _sweep_clocks(self) -> int:
        return self.core.finder.window * (self.core.bands + SWEEP_CLOCKS)

    def _replay_clocks(self) -> int:
        return self.classifier.rough_clocks() + REPLAY_CLOCKS * self.core.bands
