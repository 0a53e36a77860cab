"""An associative memory of fully coupled phase-locked loops."""

from typing import Literal, Self

from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, check_range, check_shape, signed_range
from bitpond.model.ports import Ports

from .spec import TABLE_BITS, PllCore

MAX_PATTERNS = 64
NUDGE_SHIFT, NUDGE_LFSR = 2, (15, 0x2C6D)
"""Each initial phase moves by its word >> 2, inverted where an LFSR of this width and seed gives 1.

That is an eighth of a turn for black or white, and it takes no pixel past mid-grey.
"""
QUIET_BITS, QUIET_STEPS = 8, 4
"""The network has settled once every speed has been within +-2**8 for 4 steps."""
VERDICT = ("nearest", "differing_pixels", "steps", "settled")


class PllMemoryCore(PllCore):
    """The image sets the initial phases, white 0 and black pi, and the loops then run until quiet.

    `patterns[p, j]` is 1 for white and 0 for black, standing for xi = +1 and -1. The coupling
    matrix is xi^T `couplings` xi, and is never formed. In each step, for cosines and sines alike:

        overlap[p]  = (sum over j of xi[p, j] cos(phase[j])) >> overlap_shift
        strength[p] = (sum over r of couplings[p, r] overlap[r]) >> shift, saturated and made odd
        i[j]        = sum over p of xi[p, j] strength[p], saturated

    `harmonic` times a loop's sine, >> 9, is taken from its `q` before that saturates, which is a
    pull of -sin(2 phase). A pixel comes out as the colour of the first if its phase is within a
    quarter turn of the first's. The image is inverted if that brings it nearer to a pattern.
    An output row is the pixels, 1 for white, and then the `VERDICT`.
    """

    kind: Literal["pll_memory"] = "pll_memory"
    patterns: IntArray
    couplings: IntArray
    shift: int
    harmonic: int

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.patterns.ndim != 2:
            raise InputError("patterns must be a matrix of patterns by pixels")
        self.check_size()
        check_range("the number of patterns", len(self.patterns), 1, MAX_PATTERNS)
        check_range("patterns", self.patterns, 0, 1)
        check_shape("couplings", self.couplings, (len(self.patterns),) * 2)
        check_range("couplings", self.couplings, *signed_range(16))
        check_range("shift", self.shift, 0, 30)
        check_range("harmonic", self.harmonic, 0, signed_range(16)[1])
        return self

    @property
    def pixels(self) -> int:
        return int(self.patterns.shape[1])

    @property
    def ports(self) -> Ports:
        return Ports(self.pixels, 16, self.pixels + len(VERDICT), 16, self.pixels)


def overlap_shift(pixels: int) -> int:
    """What brings a sum of so many sines within 16 bits."""
    return max(0, (pixels - 1).bit_length() + TABLE_BITS - 16)
