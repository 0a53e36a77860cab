"""PLL networks on the chip: the loops are in RAM, and take turns in one datapath."""

from typing import Any

import numpy as np

from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.pll.matcher import DETUNING_BITS, PllMatcherCore
from bitpond.model.pll.memory import PllMemoryCore
from bitpond.model.pll.spec import PHASE_BITS, TABLE_BITS

from .engine import Engine
from .footprint import Footprint
from .memory import Region

TYPICAL_FLIPS, TYPICAL_STEPS = 0.25, 27
SINE_TABLE = Footprint(memories=((2 * TABLE_BITS, 1 << TABLE_BITS),))


def _bank(loops: int) -> Footprint:
    return SINE_TABLE + Footprint(450, 2, ((PHASE_BITS, loops),) * 2)


class SerialPllMemory(Engine[PllMemoryCore]):
    """An image takes as many steps as it needs to settle."""

    def regions(self) -> dict[str, Region]:
        core = self.core
        return {
            "patterns": Region({f"white{p}": (1, row) for p, row in enumerate(core.patterns)}),
            "couplings": Region({"weight": (16, core.couplings.ravel())}),
        }

    def structure(self) -> dict[str, Any]:
        return self.core.model_dump(exclude={"patterns", "couplings"})

    def rough_clocks(self) -> int:
        core = self.core
        return (min(TYPICAL_STEPS, core.steps) + 5) * (core.pixels + core.couplings.size + 30)

    def slowest_row(self) -> int:
        return 2 * (self.core.steps + 5) * (self.core.pixels + self.core.couplings.size + 40)

    def typical_rows(self) -> Ints:
        """The patterns, with a quarter of their pixels flipped."""
        rng, pixels = np.random.default_rng(0), self.core.pixels
        whites = np.resize(self.core.patterns, (22, pixels))
        flips = rng.permuted(np.indices(whites.shape)[1] < TYPICAL_FLIPS * pixels, axis=1)
        return np.where(whites ^ flips, *signed_range(16)[::-1])

    def footprint(self) -> Footprint:
        coupling = SINE_TABLE + Footprint(950 + 200 * len(self.core.patterns), 3)
        return super().footprint() + _bank(self.core.pixels) + coupling


class SerialPllMatcher(Engine[PllMatcherCore]):
    """Every image takes the same time."""

    def regions(self) -> dict[str, Region]:
        return {"pattern": Region({"word": (16, self.core.pattern)})}

    def structure(self) -> dict[str, Any]:
        return self.core.model_dump(exclude={"pattern"})

    def rough_clocks(self) -> int:
        return (self.core.steps + 4) * (self.core.pixels + 14)

    def footprint(self) -> Footprint:
        detunings = Footprint(250, 1, ((DETUNING_BITS + 1, self.core.pixels),))
        return super().footprint() + _bank(self.core.pixels) + detunings
