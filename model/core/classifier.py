"""A reservoir whose states are pooled and scored: one class for each sequence."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Ints, check_range, check_shape, signed_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Mark, Meaning, Ports
from bitpond.model.stages.spec import POOLED_BITS, ArgMax, Pooling

from .reservoir_core import ReservoirCore

MAX_CLASSES = 256
MAX_SEGMENTS = 16
MAX_STEP_BITS = 19


class Classifier(ReservoirCore):
    """Sums the states over each segment of a sequence, and scores the sums.

    `weights` is indexed [segment, class, node], with the bias as a last node.
    """

    kind: Literal["classifier", "delay"] = "classifier"
    """Files call the classifier of a delay loop "delay"."""
    weights: IntArray
    weight_bits: int = 8
    step_bits: int = MAX_STEP_BITS

    @model_validator(mode="before")
    @classmethod
    def _name_kind(cls, fields: Any) -> Any:
        looped = isinstance(fields, dict) and isinstance(fields.get("reservoir"), DelayLoop)
        return {"kind": "delay"} | fields if looped else fields

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "delay" and self.network:
            raise InputError("a classifier of the delay kind needs a delay loop")
        if self.weights.ndim != 3:
            raise InputError("class weights must be indexed by segment, class and node")
        check_range("the number of segments", self.segments, 1, MAX_SEGMENTS)
        check_range("the number of classes", self.classes, 2, MAX_CLASSES)
        check_range("weight_bits", self.weight_bits, 2, STATE_BITS)
        check_range("step_bits", self.step_bits, 1, MAX_STEP_BITS)
        shape = (self.segments, self.classes, self.reservoir.nodes + 1)
        check_shape("class weights", self.weights, shape)
        check_range("class weights", self.weights, *signed_range(self.weight_bits))
        check_range("the width of a score", self.score_bits, 1, 64)
        return self

    @property
    def segments(self) -> int:
        """How many parts of a sequence are pooled separately."""
        return len(self.weights)

    @property
    def classes(self) -> int:
        """How many classes there are."""
        return int(self.weights.shape[1])

    @property
    def after(self) -> tuple[Pooling, ArgMax]:
        """The stages after the reservoir. The readout is linear, so it scores the sums."""
        return Pooling(self.segments, self.step_bits), ArgMax(self.classes)

    @property
    def score_bits(self) -> int:
        """The width that holds any score."""
        products = self.segments * (self.reservoir.nodes + 1)
        return POOLED_BITS + self.step_bits + self.weight_bits - 1 + products.bit_length()

    @property
    def own_ports(self) -> Ports:
        r = self.reservoir
        return Ports(
            r.channels, STATE_BITS, self.classes + 1, 64, r.nodes, "sequence", Meaning.CLASS
        )

    def pooled_rows(self, marks: Ints) -> Ints:
        """For each answer, how many steps its scores are summed over."""
        steps = marks[self.ports.stepped(marks)]
        return np.diff(np.flatnonzero(steps & Mark.END_SEQUENCE), prepend=-1)

    def own_saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        starts = np.concatenate([[True], marks[:-1] & (Mark.END_SEGMENT | Mark.END_SEQUENCE) != 0])
        index = np.arange(len(rows))
        return index - np.maximum.accumulate(index * starts) >= 1 << self.step_bits


def sequence_marks(lengths: list[int], segments: int = 1) -> Ints:
    """The marks for sequences laid end to end, each cut into near-equal segments."""
    sizes = np.array(lengths, np.int64)
    ends = np.cumsum(sizes)
    marks = np.zeros(sizes.sum(), np.uint8)
    for cut in range(1, segments):
        marks[ends - sizes + (sizes * cut - 1) // segments] = Mark.END_SEGMENT
    marks[ends - 1] = Mark.END_SEQUENCE
    return marks
