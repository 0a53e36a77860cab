"""A matcher of pairs of phase-locked loops under one master."""

from typing import Literal, Self

from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, check_range, signed_range
from bitpond.model.ports import Ports

from .spec import PllCore

PULL = 512
"""The master's amplitude, which holds a loop against a detuning of about 0.39 radians a step."""
GAIN_FRACTION = 11
DETUNING_BITS = 15
"""Detuning saturates far beyond the locking range, before a step could pass for a whole turn."""
VERDICT = ("failed_pairs", "accepted")


class PllMatcherCore(PllCore):
    """Pixels 2k and 2k + 1 are a pair of slaves, which start at the master's phase of 0.

    A slave's detuning is ((word - `pattern`) >> 1) times `gain`, >> 11. It hears the master as
    `PULL`, and its partner, if it has one, as that one's cosine and sine >> `coupling_shift`. A
    pair fails if either slave passes half a turn within `steps`. An output row is 1 for each pair
    that failed, and then the `VERDICT`.
    """

    kind: Literal["pll_matcher"] = "pll_matcher"
    pattern: IntArray
    gain: int
    coupling_shift: int
    max_failures: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.pattern.ndim != 1:
            raise InputError("the pattern must be a list of pixels")
        self.check_size()
        check_range("the pattern", self.pattern, *signed_range(16))
        check_range("gain", self.gain, 1, signed_range(16)[1])
        check_range("coupling_shift", self.coupling_shift, 0, 6)
        check_range("the number of pairs that may fail", self.max_failures, 0, self.pairs - 1)
        return self

    @property
    def pixels(self) -> int:
        return len(self.pattern)

    @property
    def pairs(self) -> int:
        """The last has one pixel if their number is odd."""
        return (self.pixels + 1) // 2

    @property
    def ports(self) -> Ports:
        return Ports(self.pixels, 16, self.pairs + len(VERDICT), 16, self.pixels)
