"""Signal conditioning: the stages that stand between a sensor's codes and any reservoir core."""

from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

from pydantic import Field, model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import check_choice, check_range, signed_range
from bitpond.model.network.arithmetic import STATE_BITS

from .conditioner import Conditioner
from .sound.spec import FilterBank

WIDE_BITS = 32
FACTORS = tuple(1 << bits for bits in range(1, 9))
MAX_ORDER = 4
OUTSIDE = (1 << STATE_BITS - 1) - 1


class Span(NamedTuple):
    """Codes from `low` to `high`, whose words are (code - `centre`) * 2**`shift`, rounded down."""

    low: int
    high: int
    centre: int
    shift: int

    @classmethod
    def of(cls, low: int, high: int, bits: int = STATE_BITS) -> "Span":
        """The span that fills as much of so many bits as a shift can."""
        return cls(low, high, (low + high + 1) // 2, bits - (high - low).bit_length())


class Codes(Conditioner):
    """A converter's codes become words by a subtraction and a shift, so with no multiplier.

    Word n has the range `ranges[n]`, or with None passes as it is. A code outside its range is
    taken as the nearer end, and raises the core's saturation flag until the next sequence begins.
    """

    kind: Literal["codes"] = "codes"
    ranges: tuple[tuple[int, int] | None, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for low, high in filter(None, self.ranges):
            check_range("the end of a range of codes", [low, high], *signed_range(WIDE_BITS))
            if low >= high:
                raise InputError(f"a range must rise, and {low}:{high} does not")
        return self

    def spans(self, bits: int) -> list[Span]:
        """Each word's, where they leave with so many bits."""
        return [Span.of(*r) if r else Span.of(*signed_range(bits), bits) for r in self.ranges]

    def taken(self, words: int, bits: int) -> tuple[int, int]:
        if len(self.ranges) != words:
            raise InputError(f"a row has {words} words, and there are {len(self.ranges)} ranges")
        least, most = signed_range(STATE_BITS)
        narrow = all(least <= span.low and span.high <= most for span in self.spans(bits))
        return words, STATE_BITS if narrow else WIDE_BITS

    def clocks(self, words: int) -> int:
        return 2 * words + 2

    def cells(self, words: int) -> float:
        return 50 + 40 * len(set(self.ranges))


class Limits(Conditioner):
    """Adds a word to each row: `OUTSIDE` if any of the others is beyond its `bounds`, or else 0.

    So a single wild sample is still known after a filter has averaged it away.
    """

    kind: Literal["limits"] = "limits"
    bounds: tuple[tuple[int, int], ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("a limit", self.bounds, *signed_range(STATE_BITS))
        return self

    def taken(self, words: int, bits: int) -> tuple[int, int]:
        if not 0 < len(self.bounds) == words - 1:
            raise InputError(
                f"a row has {words - 1} words, and there are {len(self.bounds)} limits"
            )
        return words - 1, bits

    def clocks(self, words: int) -> int:
        return 2 * words

    def cells(self, words: int) -> float:
        return 50 + 25 * len(self.bounds)


class Decimation(Conditioner):
    """A CIC filter with a gain of 1: `order` moving means of `factor` rows, rounded down.

    Before a sequence every word is 0. A sequence's last row passes unfiltered if it comes early.
    """

    kind: Literal["decimation"] = "decimation"
    factor: int
    order: int = 2

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_choice("the decimation", self.factor, FACTORS)
        check_range("the order of a decimating filter", self.order, 1, MAX_ORDER)
        return self

    @property
    def rows_per_step(self) -> int:
        return self.factor

    @property
    def growth(self) -> int:
        """How many bits the sums gain."""
        return self.order * (self.factor.bit_length() - 1)

    def clocks(self, words: int) -> int:
        return (self.order + 1) * words

    def cells(self, words: int) -> float:
        return 40 + (STATE_BITS + self.growth) * (2 * self.order * words + 4)


AnyConditioner: TypeAlias = Annotated[
    Codes | Limits | Decimation | FilterBank, Field(discriminator="kind")
]
