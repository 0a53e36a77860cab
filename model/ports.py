"""The outer shape that every kind of design has, and the interface that runs it."""

from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .spec import Ints, check_range, check_shape, signed_range


class Mark(IntFlag):
    """Flags that travel with an input row."""

    END_SEGMENT = 1
    """A classifier pools the rows after this one into its next segment."""
    END_SEQUENCE = 2
    """The row after this one starts from reset. A classifier gives its answer."""
    FEED_BACK = 4
    """A forecaster takes its last outputs in place of this row's words."""


MARK_BITS = len(Mark)


@dataclass(frozen=True)
class Ports:
    """Rows of signed words go in, and rows of signed words come out."""

    input_words: int
    input_bits: int
    output_words: int
    output_bits: int
    states: int
    """How many 16-bit states each input row leaves behind."""
    per_sequence: bool = False
    """Whether only rows that end a sequence are answered."""

    def answered(self, marks: Ints) -> np.ndarray:
        """For each input row, whether an output row follows."""
        return marks & Mark.END_SEQUENCE != 0 if self.per_sequence else np.ones(len(marks), bool)


class Trace(NamedTuple):
    """The output rows of a run, and the states after each input row (no rows unless asked for)."""

    outputs: Ints
    states: Ints


class Backend:
    """A design, running: the model, a simulation of its hardware, or a board."""

    def __init__(self, ports: Ports) -> None:
        self.ports = ports

    def reset(self) -> None:
        """Return to the state at power-up."""
        raise NotImplementedError

    def run(
        self, inputs: ArrayLike, marks: ArrayLike | None = None, *, states: bool = False
    ) -> Trace:
        """Stream rows through the design, carrying on from where the last call left off."""
        rows = np.asarray(inputs)
        if rows.dtype.kind not in "iu":
            raise InputError("input rows must be integers; `Design.encode` makes them")
        check_shape("the input rows", rows, (len(rows), self.ports.input_words))
        check_range("an input word", rows, *signed_range(self.ports.input_bits))
        flags = np.zeros(len(rows), np.uint8) if marks is None else np.asarray(marks)
        check_shape("the marks", flags, (len(rows),))
        check_range("a mark", flags, 0, (1 << MARK_BITS) - 1)
        return self._run(np.ascontiguousarray(rows, np.int32), flags.astype(np.uint8), states)

    def step(self, row: ArrayLike, mark: int = 0) -> Trace:
        """Run one row, and return its states too."""
        return self.run(np.reshape(row, (1, -1)), [mark], states=True)

    def close(self) -> None:
        """Release whatever the back end holds."""

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        raise NotImplementedError
