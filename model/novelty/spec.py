"""A reservoir whose states are compared with normal ones: a score and an alarm for each step."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Spec, check_range, check_shape, signed_range
from bitpond.model.core.reservoir_core import ReservoirCore
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Meaning, Ports

RESIDUAL_SHIFT = 10
BIAS_FEATURE = 1 << 12
"""The chip adds a bias as one more product, with this constant."""
MEAN_FRACTION = 12
ENERGY_SHIFT = 6
SCORE_BITS = 32
MAX_MONITORS, MAX_RESIDUALS, MAX_TERMS = 8, 127, 63
MAX_STEPS = (1 << 24) - 1


class Monitor(Spec):
    """Watches the next so many `residuals`, on one time scale.

    Each one's mean moves 2**-`smoothing` of the way to it in a step. The monitor's reading is the
    sum of the means' squares, less `offset`. For a sequence's first `settling` steps they stay 0.
    """

    residuals: int
    smoothing: int = 0
    settling: int = 0
    offset: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("a monitor's number of residuals", self.residuals, 1, MAX_RESIDUALS)
        check_range("smoothing", self.smoothing, 0, MEAN_FRACTION)
        check_range("settling", self.settling, 0, MAX_STEPS)
        check_range("a monitor's offset", self.offset, 0, signed_range(SCORE_BITS)[1])
        return self


class Alarm(Spec):
    """Raised by a score above `threshold`, unless it was raised in the last `hold_off` steps."""

    threshold: int
    hold_off: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the threshold", self.threshold, 0, signed_range(SCORE_BITS)[1])
        check_range("the hold-off", self.hold_off, 0, MAX_STEPS)
        return self


class Detector(ReservoirCore):
    """Each step is answered by a score, and by 1 for an alarm or else 0.

    Residual k is the sum of `weights[k]` times the states of `nodes[k]`, and of `biases[k]`: what
    is left of one state once others have predicted it. The score is the highest of the `monitors`'
    readings, or 0. `reference` spells out every bit.

    Behind a decimating filter a sequence's last step may come early, which would look strange. With
    `skips_last`, only monitors that need no settling see it.
    """

    kind: Literal["detector"] = "detector"
    nodes: IntArray
    weights: IntArray
    biases: IntArray
    monitors: tuple[Monitor, ...]
    alarm: Alarm
    skips_last: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.nodes.ndim != 2 or not self.network:
            raise InputError("a detector needs a network, and a matrix of the nodes that it reads")
        check_range("the number of monitors", len(self.monitors), 1, MAX_MONITORS)
        check_range("the number of a residual's terms", self.nodes.shape[1], 3, MAX_TERMS)
        shape = (sum(monitor.residuals for monitor in self.monitors), self.nodes.shape[1])
        for name, wanted, limits in [
            ("nodes", shape, (0, self.reservoir.nodes - 1)),
            ("weights", shape, signed_range(STATE_BITS)),
            ("biases", shape[:1], signed_range(STATE_BITS)),
        ]:
            check_shape(f"residuals' {name}", getattr(self, name), wanted)
            check_range(f"residuals' {name}", getattr(self, name), *limits)
        return self

    @property
    def ends(self) -> list[int]:
        """Where each monitor's residuals end."""
        return list(map(int, np.cumsum([monitor.residuals for monitor in self.monitors])))

    @property
    def own_ports(self) -> Ports:
        r = self.reservoir
        return Ports(r.channels, STATE_BITS, 2, SCORE_BITS, r.nodes, meaning=Meaning.ALARM)
