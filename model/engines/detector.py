"""A detector on the serial engine."""

from typing import Any

import numpy as np

from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.novelty.spec import MEAN_FRACTION, SCORE_BITS, Detector

from .footprint import Footprint
from .memory import Region, address_bits
from .serial import Serial

LATENCY = 24


class SerialDetector(Serial[Detector]):
    """The residuals' terms are in RAM, each run ending in its bias. The rest is fixed in logic."""

    def regions(self) -> dict[str, Region]:
        core = self.core
        fields = {
            "weight": (STATE_BITS, np.column_stack([core.weights, core.biases]).ravel()),
            "node": (address_bits(self.ports.states), np.pad(core.nodes, ((0, 0), (0, 1))).ravel()),
        }
        return super().regions() | {"terms": Region(fields)}

    def structure(self) -> dict[str, Any]:
        return super().structure() | self.core.model_dump(
            include={"monitors", "alarm", "skips_last"}
        )

    def rough_clocks(self) -> int:
        return super().rough_clocks() + self.core.weights.size + len(self.core.biases) + LATENCY

    def footprint(self) -> Footprint:
        means = (STATE_BITS + MEAN_FRACTION, len(self.core.biases))
        cells = 700 + 30 * len(self.core.monitors)
        return super().footprint() + Footprint(cells, 2, (means,), SCORE_BITS)
