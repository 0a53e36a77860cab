"""How the host turns a recording or an image into rows. A design carries its own settings."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from .base.errors import InputError
from .base.spec import Spec, check_range
from .network.spec import MAX_CHANNELS
from .pll.spec import MAX_PIXELS

MAX_IMAGE_WIDTH = 4096


class Cochlea(Spec):
    """The log energy in `channels` bands, evenly spaced in mels, every `hop_ms`.

    Levels are relative to the recording's peak, down to `floor_db` below it. Frames at either end
    that are more than `trim_db` below the loudest are dropped.
    """

    kind: Literal["cochlea"] = "cochlea"
    channels: int = 24
    low_hz: float = 60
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


FrontEnd: TypeAlias = Annotated[Cochlea | Columns | Pixels, Field(discriminator="kind")]
