"""A reservoir whose states are smoothed and scored: a class for each row of an endless stream."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.spec import Ints, check_range
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Meaning, Ports
from bitpond.model.stages.spec import POOLED_BITS, ArgMax, Hysteresis, Smoothing

from .pooled import MAX_CLASSES, Pooled

MAX_SMOOTHING_BITS = 12
MAX_EVERY = 1 << 16


class Labeller(Pooled):
    """Scores the states of about the last 2**`smoothing_bits` rows, after `every` so many rows.

    The class that it named last has `margin` added to its score, so that answers do not flicker.
    """

    kind: Literal["labeller"] = "labeller"
    smoothing_bits: int
    margin: int = 0
    every: int = 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_one_segment()
        check_range("the number of classes", self.scores, 2, MAX_CLASSES)
        check_range("smoothing_bits", self.smoothing_bits, 0, MAX_SMOOTHING_BITS)
        check_range("the margin", self.margin, 0, (1 << self.score_bits - 2) - 1)
        check_range("every", self.every, 1, MAX_EVERY)
        return self

    @property
    def after(self) -> tuple[Smoothing, Hysteresis, ArgMax]:
        """The stages after the reservoir. The readout is linear, so it scores the sums."""
        return Smoothing(self.smoothing_bits), Hysteresis(self.margin), ArgMax(self.scores)

    @property
    def sum_bits(self) -> int:
        return POOLED_BITS + self.smoothing_bits

    @property
    def score_bits(self) -> int:
        return super().score_bits + 1

    @property
    def own_ports(self) -> Ports:
        r = self.reservoir
        return Ports(
            r.channels, STATE_BITS, self.scores + 1, 64, r.nodes, self.every, Meaning.CLASS
        )

    def pooled_steps(self, marks: Ints) -> Ints:
        return np.full(np.count_nonzero(self.ports.answered(marks)), 1 << self.smoothing_bits)
