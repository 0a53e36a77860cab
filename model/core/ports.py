"""The outer shape that every kind of design has, and the interface that runs it."""

from dataclasses import dataclass
from enum import IntFlag
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_range, check_shape, signed_range

if TYPE_CHECKING:
    from .spec import Core


class Mark(IntFlag):
    """Flags that travel with an input row."""

    END_SEGMENT = 1
    """A classifier pools the rows after this one into its next segment."""
    END_SEQUENCE = 2
    """The row after this one starts from reset. A classifier gives its answer."""
    FEED_BACK = 4
    """A forecaster takes its last outputs in place of this row's words."""
    FREEZE_SYNAPSES = 8
    """A design with STDP leaves its synapses alone in this row."""
    FREEZE_READOUT = 16
    """A design with an online readout ignores this row's targets."""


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
    whole_rows: bool = False
    """Whether a transfer into the hardware carries a row, and not one word."""

    @property
    def beat_words(self) -> int:
        """How many input words go in one transfer."""
        return self.input_words if self.whole_rows else 1

    def answered(self, marks: Ints) -> np.ndarray:
        """For each input row, whether an output row follows."""
        return marks & Mark.END_SEQUENCE != 0 if self.per_sequence else np.ones(len(marks), bool)

    def empty_trace(self, marks: Ints, states: bool) -> "Trace":
        """Room for what a run of rows with these marks gives."""
        return Trace(
            np.empty((np.count_nonzero(self.answered(marks)), self.output_words), np.int64),
            np.empty((len(marks) * states, self.states), np.int16),
        )


class Trace(NamedTuple):
    """The output rows of a run, and the states after each input row (no rows unless asked for)."""

    outputs: Ints
    states: Ints


class Backend:
    """A design, running: the model, a simulation of its hardware, or a board."""

    batch_states = 1 << 26
    """Long runs go in batches of this many state updates, to keep memory flat and Ctrl-C quick."""

    def __init__(self, ports: Ports) -> None:
        self.ports = ports

    def on_progress(self, share: float) -> None:
        """Told how much is done of a run that takes several batches. Replace it to listen."""

    def reset(self) -> None:
        """Return to the state at power-up, but for any weights that were learnt."""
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
        rows, flags = np.ascontiguousarray(rows, np.int32), flags.astype(np.uint8)
        size = max(1, self.batch_states // self.ports.states)
        if len(rows) <= size:
            return self._run(rows, flags, states)
        trace = self.ports.empty_trace(flags, states)
        answers = np.concatenate([[0], self.ports.answered(flags).cumsum()])
        for start in range(0, len(rows), size):
            end = min(start + size, len(rows))
            part = self._run(rows[start:end], flags[start:end], states)
            trace.outputs[answers[start] : answers[end]], trace.states[start:end] = part
            self.on_progress(end / len(rows))
        return trace

    def step(self, row: ArrayLike, mark: int = 0) -> Trace:
        """Run one row, and return its states too."""
        return self.run(np.reshape(row, (1, -1)), [mark], states=True)

    def learnt(self) -> "Core":
        """The core with its weights as they are now. Learning lasts through `reset`."""
        raise InputError("this back end cannot read weights: use the model or a serial port")

    def close(self) -> None:
        """Release whatever the back end holds."""

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        raise NotImplementedError
