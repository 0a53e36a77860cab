"""What every engine tells the tools."""

import hashlib
import json
from typing import Any, Generic, Self, TypeVar

import numpy as np

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_choice
from bitpond.model.core.spec import ID_BYTES, Core

from .footprint import Footprint
from .memory import WORD_BITS, Region

USUAL_LANES = 256

SomeCore = TypeVar("SomeCore", bound=Core)


class Engine(Generic[SomeCore]):
    """One way for a chip to compute a core, with `lanes` of its datapath side by side.

    Neither the engine nor its lanes change a result.
    """

    name = "serial"
    whole_rows = whole_answers = False
    """Whether a transfer into the hardware, and one out of it, carries a row and not one word."""
    samples_per_clock = 1
    has_contents = True
    """Whether a host can read the chip's states and replace its RAM."""
    burst_rows = 0
    """How many rows a board can gather from its link, to run them at full speed."""

    def __init__(self, core: SomeCore, lanes: int | None = None) -> None:
        self.core, self.ports = core, core.ports
        self.lanes = self.usual_lanes() if lanes is None else lanes
        check_choice("for this design, the number of lanes", self.lanes, self.lane_counts())

    @staticmethod
    def runs(core: Any) -> bool:
        """Whether it can run this core, which is of its kind."""
        return True

    @property
    def beat_words(self) -> int:
        """How many input words go in one transfer."""
        return self.ports.input_words if self.whole_rows else 1

    @property
    def answer_words(self) -> int:
        """How many output words go in one transfer."""
        return self.ports.output_words if self.whole_answers else 1

    def with_lanes(self, lanes: int) -> Self:
        """The same, with another number of lanes."""
        return type(self)(self.core, lanes)

    def abreast(self, samples_per_clock: int) -> Self:
        """The same, with so many rows in each transfer."""
        raise InputError(
            "several samples per clock need --engine parallel, and unconditioned inputs"
        )

    def variants(self) -> list["Engine[Any]"]:
        """One for each shape that a chip with this engine and core can have."""
        return [self]

    def lane_counts(self) -> list[int]:
        """The degrees of parallelism that it can be built with, in rising order."""
        return [1]

    def usual_lanes(self) -> int:
        """What is exported and simulated unless the user says otherwise."""
        return max(count for count in self.lane_counts() if count <= USUAL_LANES)

    def regions(self) -> dict[str, Region]:
        """The contents of the chip's RAM, which the host can read and replace."""
        return {}

    def structure(self) -> dict[str, Any]:
        """Whatever else is fixed in the chip's logic."""
        return self.core.model_dump()

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> SomeCore:
        """The core with the fields of its plastic regions, as read from a chip."""
        raise NotImplementedError

    def shape_id(self) -> bytes:
        """Equal for cores that differ only in RAM contents, and so can share a bitstream."""
        ports = {name: getattr(self.ports, name) for name in _SHAPE_OF_PORTS}
        ports["whole_rows"] = self.whole_rows
        layout = {name: [region.rows, region.widths] for name, region in self.regions().items()}
        shape = json.dumps([ports, layout, self.structure()], sort_keys=True)
        return hashlib.sha256(shape.encode()).digest()[:ID_BYTES]

    def rough_clocks(self) -> int:
        """About how many clocks a row takes, for budgets and time-outs."""
        raise NotImplementedError

    def history_clocks(self) -> int:
        """How many clocks it takes to forget older states after a reset or a sequence's end."""
        return 0

    def slowest_row(self) -> int:
        """More clocks than it can spend on one row, at any number of lanes."""
        return 2 * self.with_lanes(1).rough_clocks()

    def real_time_clocks(self) -> int:
        """With this many clocks from one row to the next, none is still waiting at the next."""
        return self.slowest_row()

    def typical_rows(self) -> Ints:
        """Three or more rows to count clocks on, which matters where the time depends on them."""
        return np.zeros((3, self.ports.input_words), np.int32)

    def footprint(self) -> Footprint:
        """About what the hardware takes. Here, its regions; each engine adds the rest."""
        columns = (
            (min(WORD_BITS, left), region.rows)
            for region in self.regions().values()
            for left in range(sum(region.widths.values()), 0, -WORD_BITS)
        )
        return Footprint(memories=tuple(columns))

    def burst_footprint(self) -> Footprint:
        """What a board's link needs in order to run bursts."""
        return Footprint()


_SHAPE_OF_PORTS = (
    *("input_words", "input_bits", "output_words", "output_bits"),
    *("states", "per_sequence"),
)
