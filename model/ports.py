"""The stream contract: what goes into every kind of design, and what comes out."""

from dataclasses import dataclass
from enum import Enum, IntFlag
from typing import Literal, NamedTuple

import numpy as np

from .base.spec import Flags, Ints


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
    ALARM = "a score, and then 1 to raise the alarm or else 0"
    CLASS = "a score for each class, and then the number of the first best one"
    WORD = "how many steps ago a word began and ended, if one is reported, and then as for CLASS"


@dataclass(frozen=True)
class Ports:
    """Rows of signed words go in, and rows of signed words come out."""

    input_words: int
    input_bits: int
    output_words: int
    output_bits: int
    states: int
    """How many 16-bit states each step leaves behind."""
    rows_per_output: int | Literal["sequence"] = 1
    """How many input rows make one output row, which follows the last of them."""
    meaning: Meaning = Meaning.VALUES
    rows_per_step: int = 1
    """How many input rows make one step. Both counts begin anew with each sequence, whose last
    row always makes a step and is always answered."""
    flags_saturation: bool = False
    """Whether the chip says when an input lies outside its range."""

    @property
    def per_sequence(self) -> bool:
        """Whether only rows that end a sequence are answered."""
        return self.rows_per_output == "sequence"

    def answered(self, marks: Ints, position: int = 0) -> Flags:
        """For each input row, whether an output row follows. `position` rows came before these."""
        if isinstance(self.rows_per_output, str):
            return np.asarray(marks & Mark.END_SEQUENCE != 0)
        return closing(marks, self.rows_per_output, position)

    def stepped(self, marks: Ints, position: int = 0) -> Flags:
        """The same for new states."""
        return closing(marks, self.rows_per_step, position)

    def held(self, outputs: Ints, marks: Ints) -> Ints:
        """The latest of a whole run's answers at each row, unless they are whole sequences'.

        Rows before a sequence's first answer are given that.
        """
        if self.rows_per_output in (1, "sequence") or not len(outputs):
            return outputs
        answers = self.answered(marks).cumsum()
        earlier = np.maximum.accumulate(answers * (marks & Mark.END_SEQUENCE != 0))
        return np.asarray(outputs[np.maximum(answers - 1, np.r_[0, earlier[:-1]])])


def closing(marks: Ints, size: int, position: int = 0) -> Flags:
    """For each row, whether it ends its sequence or a group of `size` rows in that."""
    if size == 1:
        return np.ones(len(marks), bool)
    ends, count = marks & Mark.END_SEQUENCE != 0, np.arange(1, len(marks) + 1)
    begun = np.maximum.accumulate(np.where(ends, count, -position))
    return np.asarray((count - begun) % size == 0)


class Trace(NamedTuple):
    """The output rows of a run, and the states after each step (no rows unless asked for)."""

    outputs: Ints
    states: Ints
