"""How the host turns a recording or an image into rows. A design carries its own settings."""

from math import ceil, log1p
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from .base.errors import InputError
from .base.spec import Spec, check_range
from .network.spec import MAX_CHANNELS
from .pll.spec import MAX_PIXELS
from .stages.sound.spec import (
    MAX_BANDS,
    MAX_DAMPING,
    MAX_HOP,
    TUNING_FRACTION,
    WINDOWS,
    FilterBank,
    WordFinder,
)

MAX_IMAGE_WIDTH = 4096
LOWEST_HZ = 60
WINDOW_SECONDS = 3
"""No finder keeps more sound than this."""
PAUSE_MS, SHORTEST_MS = 190, 45
"""A pause is longer than the silence before a stop consonant, and a word longer than a click."""


class Cochlea(Spec):
    """The log energy in `channels` bands, evenly spaced in mels, every `hop_ms`.

    Levels are relative to the recording's peak, down to `floor_db` below it. Frames at either end
    that are more than `trim_db` below the loudest are dropped.
    """

    kind: Literal["cochlea"] = "cochlea"
    channels: int = 24
    low_hz: float = LOWEST_HZ
    high_hz: float = 3900
    window_ms: float = 25
    hop_ms: float = 12
    floor_db: float = 50
    trim_db: float = 40

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the number of bands", self.channels, 1, MAX_CHANNELS)
        check_range("the lowest frequency", self.low_hz, 0, 50_000)
        check_range("the highest frequency", self.high_hz, self.low_hz + 100, 100_000)
        check_range("the window and the hop, in ms,", [self.window_ms, self.hop_ms], 1, 200)
        check_range("the floor and the trim, in dB,", [self.floor_db, self.trim_db], 1, 200)
        return self


class Microphone(Spec):
    """Sound as a chip hears it: one channel of 16-bit samples, which its own filter bank takes.

    That has so many `bands`, spaced as a `Cochlea`'s, and makes a frame about every `hop_ms`.
    """

    kind: Literal["microphone"] = "microphone"
    bands: int = 24
    high_hz: float = 3900
    hop_ms: float = 12

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("on the chip, the number of bands", self.bands, 2, MAX_BANDS)
        check_range("on the chip, the highest frequency", self.high_hz, 200, 24_000)
        check_range("on the chip, the hop in ms", self.hop_ms, 1, 1000 * MAX_HOP // self.rate)
        return self

    @property
    def channels(self) -> int:
        """A row is one sample."""
        return 1

    @property
    def rate(self) -> int:
        """Samples a second: the first multiple of 8,000 that holds the highest frequency."""
        return 8000 * ceil(self.high_hz / 4000)

    def filter_bank(self) -> FilterBank:
        """Each band is about as wide as the step to the next."""
        mels = np.linspace(log1p(LOWEST_HZ / 700), log1p(self.high_hz / 700), self.bands + 2)
        angles = 700 * np.expm1(mels) * 2 * np.pi / self.rate
        dampings = np.rint(-np.log2(np.gradient(angles)[1:-1])).clip(1, MAX_DAMPING)
        tunings = np.rint((2 - 2**-dampings) * np.cos(angles[1:-1]) * 2**TUNING_FRACTION)
        hop = round(self.hop_ms * self.rate / 1000)
        return FilterBank(hop=hop, tunings=tunings.tolist(), dampings=dampings.tolist())

    def finder(self, seconds: float) -> WordFinder:
        """One that keeps so much sound, if it can."""
        window = next((w for w in WINDOWS if w * self.hop_ms >= 1000 * seconds), WINDOWS[-1])
        pause = max(2, round(PAUSE_MS / self.hop_ms))
        return WordFinder(window=window, pause=pause, shortest=ceil(SHORTEST_MS / self.hop_ms))


class Picture(Spec):
    """What the front ends for images share."""

    height: int
    width: int

    def check(self, shape: tuple[int, ...], name: str) -> None:
        """Refuse an image of another size."""
        if shape[-2:] != (self.height, self.width):
            size = " x ".join(map(str, shape[-2:][::-1]))
            raise InputError(
                f"{name} is {size} pixels, where {self.width} x {self.height} are needed"
            )


class Pixels(Picture):
    """An image as one row, a line of pixels after another."""

    kind: Literal["pixels"] = "pixels"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(self.height, self.width) < 1 or not 2 <= self.channels <= MAX_PIXELS:
            raise InputError(
                f"a PLL network takes 2 to {MAX_PIXELS:,} pixels, such as 128 x 128, "
                f"not {self.width} x {self.height}: scale the images"
            )
        return self

    @property
    def channels(self) -> int:
        """One for each pixel."""
        return self.height * self.width


class Columns(Picture):
    """An image's columns from left to right, after a Gaussian `blur` of so many pixels."""

    kind: Literal["columns"] = "columns"
    blur: float = 0.8

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("an image's height", self.height, 1, MAX_CHANNELS)
        check_range("an image's width", self.width, 1, MAX_IMAGE_WIDTH)
        check_range("the blur", self.blur, 0, 32)
        return self

    @property
    def channels(self) -> int:
        """One for each row of pixels."""
        return self.height


FrontEnd: TypeAlias = Annotated[
    Cochlea | Microphone | Columns | Pixels, Field(discriminator="kind")
]
