"""Feedback taps of maximal-length linear-feedback shift registers."""

from .base.spec import check_range

_TAPS = {
    1: (1,),
    2: (2, 1),
    3: (3, 2),
    4: (4, 3),
    5: (5, 3),
    6: (6, 5),
    7: (7, 6),
    8: (8, 6, 5, 4),
    9: (9, 5),
    10: (10, 7),
    11: (11, 9),
    12: (12, 6, 4, 1),
    13: (13, 4, 3, 1),
    14: (14, 5, 3, 1),
    15: (15, 14),
    16: (16, 15, 13, 4),
}


def taps(bits: int) -> tuple[int, ...]:
    """The bit positions, from 0, whose XOR is shifted into bit 0 of a `bits`-wide register."""
    check_range("an LFSR's width", bits, 1, max(_TAPS))
    return tuple(tap - 1 for tap in _TAPS[bits])
