"""The stream contract: what goes into every kind of design, and what comes out."""

from dataclasses import dataclass
from enum import Enum, IntFlag
from typing import Literal, NamedTuple

import numpy as np

from .base.spec import Ints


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


class Meaning(Enum):
    """What the words of an output row stand for."""

    VALUES = "a value for each output"
    CLASS = "a score for each class, and then the number of the first best one"


@dataclass(frozen=True)
class Ports:
    """Rows of signed words go in, and rows of signed words come out."""

    input_words: int
    input_bits: int
    output_words: int
    output_bits: int
    states: int
    """How many 16-bit states each input row leaves behind."""
    rows_per_output: Literal[1, "sequence"] = 1
    """How many input rows make one output row, which follows the last of them."""
    meaning: Meaning = Meaning.VALUES

    @property
    def per_sequence(self) -> bool:
        """Whether only rows that end a sequence are answered."""
        return self.rows_per_output == "sequence"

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
