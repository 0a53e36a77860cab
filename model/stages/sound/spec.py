"""The specs of the filter bank and of the word finder."""

from typing import Literal, Self

from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Spec, check_choice, check_range
from bitpond.model.stages.conditioner import Conditioner

MAX_BANDS, MAX_HOP, MAX_DAMPING = 128, 1024, 7
SAMPLE_BITS, FILTER_BITS, FILTER_FRACTION = 16, 24, 6
TUNING_FRACTION = 12
ENERGY_BITS, LEVEL_BITS, LEVEL_FRACTION = 32, 8, 3
"""A level is a logarithm to base 2, so one step of it is 0.75 dB."""
GAIN_BITS = 6
"""A word is seen down to 63 steps, or 47 dB, below its loudest band."""
WINDOWS = tuple(1 << bits for bits in range(3, 10))
BAND_CLOCKS, LEVEL_CLOCKS = 8, 34
"""What a band takes for each sample, and at most for each frame."""
DECAY_FRAMES = 10
"""A level falls by 6 dB a frame at most, so this is how long it may take to die away."""


class FilterBank(Conditioner):
    """Samples of sound become a frame of levels, one for each band, after every `hop` of them.

    A band is two like resonators in a row, which are fed the change from sample to sample:

        y = tuning * y1 - (1 - 2^-damping) * y2 + 2^-damping * x / 2,   passing on y - y2

    Its energy is the sum of the sizes of what comes out, and is halved after each frame. Its level
    is the logarithm of that, straight between powers of two. `reference` spells out every bit.
    """

    kind: Literal["filter_bank"] = "filter_bank"
    hop: int
    tunings: tuple[int, ...]
    dampings: tuple[int, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the samples in a frame", self.hop, 2, MAX_HOP)
        check_range("the number of bands", self.bands, 2, MAX_BANDS)
        check_range("a tuning", self.tunings, -2 << TUNING_FRACTION, 2 << TUNING_FRACTION)
        check_range("a damping", self.dampings, 1, MAX_DAMPING)
        if len(self.dampings) != self.bands:
            raise InputError("each band needs a tuning and a damping")
        return self

    @property
    def bands(self) -> int:
        """How many levels a frame has."""
        return len(self.tunings)

    @property
    def rows_per_step(self) -> int:
        return self.hop

    @property
    def memory(self) -> tuple[int, int]:
        """The width and depth of its RAM."""
        return ENERGY_BITS, BAND_CLOCKS * self.bands

    def taken(self, words: int, bits: int) -> tuple[int, int]:
        if words != self.bands:
            raise InputError(f"a row has {words} words, and there are {self.bands} bands")
        return 1, SAMPLE_BITS

    def clocks(self, words: int) -> int:
        return BAND_CLOCKS * (words + 2) + 2 + LEVEL_CLOCKS * words // self.hop

    def most_clocks(self, words: int) -> int:
        return BAND_CLOCKS * (words + 3) + LEVEL_CLOCKS * words

    def cells(self, words: int) -> float:
        return 900 + 3 * words

    def memories(self) -> tuple[tuple[int, int], ...]:
        return (self.memory,)


class WordFinder(Spec):
    """Keeps up to `window` frames, and once a pause follows a word, hands that on as a sequence.

    A frame's loudness is the mean of its levels. After each frame, the floor is the least loudness
    of the last `pause` frames, and the peak the greatest of all that are kept. A frame is loud if
    it is at least `margin` above the floor, at most `depth` below the peak, and a quarter of the
    way from one to the other, which lets noise waver.

    If the peak is `contrast` above the floor, and none of those last frames is loud, a word has
    ended at the latest loud frame. It began after the `pause` quiet frames before that. All frames
    are then forgotten. A word of fewer than `shortest` frames is dropped. Any other has its gain
    set: its levels count down from the greatest in its loud frames.
    """

    window: int = 128
    pause: int = 16
    shortest: int = 4
    margin: int = 3
    contrast: int = 8
    depth: int = 40

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_choice("the window", self.window, WINDOWS)
        check_range("the pause", self.pause, 2, self.window - 2)
        check_range("the shortest word", self.shortest, 1, self.window - self.pause)
        check_range("the contrast and the depth", [self.contrast, self.depth], 1, 255)
        check_range("the margin", self.margin, 1, self.contrast)
        return self

    @property
    def closing_frames(self) -> int:
        """How much silence must follow a sound for it to be found."""
        return self.pause + DECAY_FRAMES

    @property
    def longest(self) -> int:
        """The most frames that a word can have. A longer sound loses its start."""
        return self.window - self.pause
