"""What the cores that pool their states over time, and then weigh the sums, have in common."""

from typing import Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Ints, check_range, check_shape, signed_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Mark

from .reservoir_core import ReservoirCore

MAX_CLASSES = 256
MAX_SEGMENTS = 16
MAX_STEP_BITS = 19


class Pooled(ReservoirCore):
    """`weights` is indexed [segment, score, node], with the bias as a last node."""

    kind: str
    weights: IntArray
    weight_bits: int = 8

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.weights.ndim != 3:
            raise InputError("class weights must be indexed by segment, class and node")
        check_range("weight_bits", self.weight_bits, 2, STATE_BITS)
        check_range("the number of scores", self.scores, 1, MAX_CLASSES)
        shape = (self.segments, self.scores, self.reservoir.nodes + 1)
        check_shape("class weights", self.weights, shape)
        check_range("class weights", self.weights, *signed_range(self.weight_bits))
        return self

    def _check_one_segment(self) -> None:
        check_range("the number of segments", self.segments, 1, 1)
        if isinstance(self.reservoir, DelayLoop) and self.reservoir.slip:
            raise InputError("only a classifier can have an asynchronous readout")

    @property
    def segments(self) -> int:
        """How many parts of a sequence are pooled separately."""
        return len(self.weights)

    @property
    def scores(self) -> int:
        """How many weighted sums make an answer."""
        return int(self.weights.shape[1])

    @property
    def sum_bits(self) -> int:
        """The width of a node's pooled state."""
        raise NotImplementedError

    @property
    def score_bits(self) -> int:
        """The width that holds any score."""
        products = self.segments * (self.reservoir.nodes + 1)
        return self.sum_bits + self.weight_bits - 1 + products.bit_length()

    def pooled_steps(self, marks: Ints) -> Ints:
        """For each answer in a run, over how many steps its scores are summed."""
        ends = marks[self.ports.stepped(marks)] & Mark.END_SEQUENCE
        return np.diff(np.flatnonzero(ends), prepend=-1)
