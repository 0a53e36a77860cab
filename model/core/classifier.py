"""Reservoirs whose states are summed over a sequence: for its class, or for numbers."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Mark, Meaning, Ports
from bitpond.model.stages.spec import POOLED_BITS, ArgMax, Mean, Pooling

from .pooled import MAX_CLASSES, MAX_SEGMENTS, MAX_STEP_BITS, Pooled


class Summed(Pooled):
    """Sums the states over each segment of a sequence, and answers at its end."""

    step_bits: int = MAX_STEP_BITS

    @model_validator(mode="after")
    def _check_sums(self) -> Self:
        check_range("the number of segments", self.segments, 1, MAX_SEGMENTS)
        check_range("step_bits", self.step_bits, 1, MAX_STEP_BITS)
        check_range("the width of a score", self.score_bits, 1, 64)
        return self

    @property
    def sum_bits(self) -> int:
        return POOLED_BITS + self.step_bits

    def own_saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        starts = np.concatenate([[True], marks[:-1] & (Mark.END_SEGMENT | Mark.END_SEQUENCE) != 0])
        index = np.arange(len(rows))
        return index - np.maximum.accumulate(index * starts) >= 1 << self.step_bits


class Classifier(Summed):
    """Scores the sums for each class, and names the best."""

    kind: Literal["classifier", "delay"] = "classifier"
    """Files call the classifier of a delay loop "delay"."""

    @model_validator(mode="before")
    @classmethod
    def _name_kind(cls, fields: Any) -> Any:
        looped = isinstance(fields, dict) and isinstance(fields.get("reservoir"), DelayLoop)
        return {"kind": "delay"} | fields if looped else fields

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "delay" and self.network:
            raise InputError("a classifier of the delay kind needs a delay loop")
        check_range("the number of classes", self.classes, 2, MAX_CLASSES)
        return self

    @property
    def classes(self) -> int:
        """How many classes there are."""
        return self.scores

    @property
    def after(self) -> tuple[Pooling, ArgMax]:
        """The stages after the reservoir. The readout is linear, so it scores the sums."""
        return Pooling(self.segments, self.step_bits), ArgMax(self.classes)

    @property
    def own_ports(self) -> Ports:
        r = self.reservoir
        return Ports(
            r.channels, STATE_BITS, self.classes + 1, 64, r.nodes, "sequence", Meaning.CLASS
        )


class SequenceRegressor(Summed):
    """Gives each score's mean over the sequence's steps: a number such as wear."""

    kind: Literal["sequence_regressor"] = "sequence_regressor"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_one_segment()
        return self

    @property
    def after(self) -> tuple[Pooling, Mean]:
        """The stages after the reservoir. The readout is linear, so it scores the sums."""
        return Pooling(1, self.step_bits), Mean()

    @property
    def own_ports(self) -> Ports:
        r = self.reservoir
        return Ports(r.channels, STATE_BITS, self.scores, 64, r.nodes, "sequence")


def sequence_marks(lengths: list[int], segments: int = 1) -> Ints:
    """The marks for sequences laid end to end, each cut into near-equal segments."""
    sizes = np.array(lengths, np.int64)
    ends = np.cumsum(sizes)
    marks = np.zeros(sizes.sum(), np.uint8)
    for cut in range(1, segments):
        marks[ends - sizes + (sizes * cut - 1) // segments] = Mark.END_SEGMENT
    marks[ends - 1] = Mark.END_SEQUENCE
    return marks
