"""A classifier that is given the words which a finder picks out of an endless stream."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import model_validator

from bitpond.model.base.spec import IntArray, check_range
from bitpond.model.ports import Meaning, Ports
from bitpond.model.stages.sound.spec import LEVEL_BITS, MAX_BANDS, WordFinder

from .classifier import Classifier
from .reservoir_core import ReservoirCore

AGES = 2
"""An answer's first words: how many frames ago its word's first frame came, and its last."""


class Word(NamedTuple):
    """A word in a `recording`, with the seconds from that one's start at which the chip reported
    it, at which it began, and at which it ended.
    """

    recording: int
    label: Any
    time: float
    start: float
    end: float


class Spotter(ReservoirCore):
    """Takes frames of levels, which a `FilterBank` in its conditioning makes, and answers each.

    The last class means "no word". It is the answer, after zeros, while no word ends, and the
    `classifier` gives it to other sounds. `weights` are as for that. The states are the levels.
    """

    kind: Literal["spotter"] = "spotter"
    finder: WordFinder
    weights: IntArray
    weight_bits: int = 8

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the number of bands", self.bands, 2, MAX_BANDS)
        check_range("the number of segments", self.classifier.segments, 1, self.finder.shortest)
        return self

    @property
    def bands(self) -> int:
        """How many levels a frame has."""
        return self.reservoir.channels

    @property
    def classes(self) -> int:
        """How many classes there are, with that for no word."""
        return int(self.weights.shape[1])

    @property
    def classifier(self) -> Classifier:
        """What names each word. Its sums are just wide enough for the longest."""
        frames = -(-self.finder.longest // max(1, len(self.weights)))
        return Classifier(
            reservoir=self.reservoir,
            weights=self.weights,
            weight_bits=self.weight_bits,
            step_bits=max(1, (frames - 1).bit_length()),
        )

    @property
    def own_ports(self) -> Ports:
        words = AGES + self.classes + 1
        return Ports(self.bands, LEVEL_BITS, words, 64, self.bands, 1, Meaning.WORD)

    @property
    def input_states(self) -> int:
        return 0

    def state_name(self, index: int) -> str:
        return f"band {index}"
