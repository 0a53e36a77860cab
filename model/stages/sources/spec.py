"""The sensors that can feed a core, each with the limits of one common part."""

from math import ceil, floor
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeAlias

from pydantic import Field, model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Spec, check_choice, check_range

SAMPLE_BITS = 24
"""Every sensor's samples are signed, and are this wide before they become a design's words."""
GAINS = tuple(1 << bits for bits in range(9))
PHASE_BITS = 24
"""The width of the accumulator that times the edges of a sensor's clock."""
LEAST_CLOCKS = 3
"""A bit takes this long to cross into the chip's clock."""
PAD_NS = 25
"""What is allowed for the way out through a pin, along the wires and in again."""
WAKING_CYCLES = 1 << 18
"""The INMP441 needs so many clock cycles after power-up, and a PDM filter settles within them."""


class Limits(NamedTuple):
    """From a data sheet: the clock's shortest `period` and `pulse`, and the longest `delay` from
    its fall to valid data, in ns; and the least share of a period that is high or low.
    """

    period: float
    pulse: float
    delay: float
    duty: float = 0


class Source(Spec):
    """Gives `rate` rows a second, of `channels` words, once its first `settling` rows are past.

    A word is the top `bits` of a sample times `gain`, saturated. An `unsigned` one counts up from
    the lowest sample. With a `window`, every so many rows make a sequence.
    """

    part: ClassVar[str]
    limits: ClassVar[Limits]
    most_channels: ClassVar[int]
    resolution: ClassVar[int] = SAMPLE_BITS
    wires: ClassVar[dict[str, tuple[str, int]]]
    """For each signal, the part's name for it and its place on a PMOD connector."""

    rate: float = Field(gt=0)
    channels: int = 1
    bits: int = 16
    unsigned: bool = False
    gain: int = 1
    settling: int = 0
    window: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 1 <= self.channels <= self.most_channels:
            raise InputError(
                f"the design has {self.channels} inputs, and the {self.part} gives at most "
                f"{self.most_channels}"
            )
        check_range("the bits of a word", self.bits, 1, SAMPLE_BITS)
        check_choice("the gain", self.gain, GAINS)
        if not any(low <= self.rate <= high for low, high in self.rates()):
            listed = " or ".join(f"{low:,.6g} to {high:,.6g}" for low, high in self.rates())
            raise InputError(
                f"the {self.part} gives {listed} rows a second, not {self.rate:,.6g}: train on "
                "data at such a rate" + ", with --decimate" * (self.rate < self.rates()[0][0])
            )
        return self

    def rates(self) -> list[tuple[float, float]]:
        """The ranges of rates that the part can give."""
        raise NotImplementedError

    @property
    def edges_per_row(self) -> int:
        """A row's time, in half periods of the sensor's clock."""
        raise NotImplementedError

    @property
    def waking_rows(self) -> int:
        """How many rows after power-up the part makes no sense."""
        return 2 * WAKING_CYCLES // self.edges_per_row

    def phase_step(self, hertz: float) -> int:
        """What each of the chip's clocks adds to the accumulator. Its carry is an edge."""
        return floor(self.edges_per_row * self.rate / hertz * 2**PHASE_BITS)

    def suits(self, hertz: float) -> bool:
        """Whether edges that fall on such a clock keep within the part's limits."""
        half, limits, ns = 2**PHASE_BITS / self.phase_step(hertz), self.limits, 1e9 / hertz
        return (
            floor(half) >= LEAST_CLOCKS
            and floor(half) * ns >= max(limits.pulse, limits.delay + PAD_NS)
            and round(floor(2 * half) * ns, 6) >= limits.period
            and floor(half) / (floor(half) + ceil(half)) >= limits.duty
        )


class I2s(Source):
    """One microphone on the left channel, or two: 24 bits in each half of a frame of 64."""

    kind: Literal["i2s"] = "i2s"
    part = "INMP441"
    limits = Limits(period=312, pulse=50, delay=70)  # its table has no delay: this is the T5838's
    most_channels = 2
    wires: ClassVar = {"select": ("ws", 2), "data": ("sd", 3), "clock": ("sck", 4)}

    def rates(self) -> list[tuple[float, float]]:
        return [(500_000 / 64, 50_000)]

    @property
    def edges_per_row(self) -> int:
        return 128


class Pdm(Source):
    """A microphone whose bits are valid while the clock is low, and the filter that makes samples.

    That is a CIC filter, three taps that make up for its droop, and a high-pass near 20 Hz for the
    microphone's offset. `kernel.samples_of` spells out every bit.
    """

    kind: Literal["pdm"] = "pdm"
    part = "T5838"
    limits = Limits(period=1000 / 3.7, pulse=0, delay=70, duty=0.45)
    most_channels = 1
    wires: ClassVar = {"data": ("data", 3), "clock": ("clk", 4)}
    order: ClassVar[int] = 4
    factors: ClassVar = (512, 256, 128, 64)

    def rates(self) -> list[tuple[float, float]]:
        return [(2e6 / factor, 3.7e6 / factor) for factor in self.factors]

    @property
    def factor(self) -> int:
        """How many bits make a sample."""
        return min(factor for factor in self.factors if factor * self.rate >= 2e6)

    @property
    def sum_bits(self) -> int:
        """The width of the integrators."""
        return self.order * (self.factor.bit_length() - 1) + 1

    @property
    def offset_shift(self) -> int:
        """The high-pass forgets in 2**this samples, which are 2**14 bits."""
        return 15 - self.factor.bit_length()

    @property
    def edges_per_row(self) -> int:
        return 2 * self.factor


class SpiAdc(Source):
    """A converter's first channels, single-ended, one after another."""

    kind: Literal["spi-adc"] = "spi-adc"
    part = "MCP3208"
    limits = Limits(period=1000, pulse=250, delay=200)
    most_channels = 8
    resolution = 12
    wires: ClassVar = {
        "select": ("cs", 1),
        "command": ("mosi", 2),
        "data": ("miso", 3),
        "clock": ("sck", 4),
    }
    cycles: ClassVar[int] = 20
    """Five of command, one to sample, a null bit, twelve of data, and one deselected."""

    def rates(self) -> list[tuple[float, float]]:
        return [(0.001, 50_000 / self.channels)]

    @property
    def edges_per_row(self) -> int:
        """The clock runs near 0.9 MHz at any rate, since a held sample leaks away."""
        return max(2 * self.cycles * self.channels, floor(1.8e6 / self.rate))

    @property
    def waking_rows(self) -> int:
        return 0


SOURCES: dict[str, type[Source]] = {"i2s": I2s, "pdm": Pdm, "spi-adc": SpiAdc}
AnySource: TypeAlias = Annotated[I2s | Pdm | SpiAdc, Field(discriminator="kind")]
