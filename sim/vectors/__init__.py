"""Input rows that exercise a design: random patterns, and the corners that those would miss."""

from typing import NamedTuple

import numpy as np

from bitpond.model import Core
from bitpond.model.base.spec import Ints
from bitpond.model.core.reservoir_core import ReservoirCore

from .conditioned import edges, leading_to
from .corners import corners
from .patterns import mean_clocks, stimulus

__all__ = ["LONG_CORNERS", "Vectors", "mean_clocks", "stimulus", "vectors"]

ENOUGH_PATTERNS = 2500
LONG_CORNERS = 20_000
"""Rows enough for any design's memory, though not for every classifier's longest segment."""


class Vectors(NamedTuple):
    """Rows and marks, the row before which to reset, and whatever they leave untried."""

    rows: Ints
    marks: Ints
    reset_at: int | None = None
    untried: tuple[str, ...] = ()


def vectors(core: Core, count: int, extra: int = 0) -> Vectors:
    """`count` rows, and up to `extra` more if the design's corners need them."""
    if isinstance(core, ReservoirCore) and core.conditioning:
        return _conditioned(core, count, extra)
    found = sorted(corners(core), key=lambda corner: len(corner.rows))
    ends = np.cumsum([len(corner.rows) for corner in found], dtype=int)
    fewest = min(count - count // 2, ENOUGH_PATTERNS)
    fitting = int(ends.searchsorted(count - fewest + extra, "right"))
    untried = [f"{c.name} (no input was found for it)" for c in found if not c.reached]
    untried += [
        f"{corner.name} (which takes {end + min(end, ENOUGH_PATTERNS):,} samples)"
        for corner, end in zip(found[fitting:], ends[fitting:], strict=True)
    ]
    # The corners go first, since they were found with the weights as they are before learning.
    taken = sum(len(corner.rows) for corner in found[:fitting])
    rows, marks = stimulus(core.ports, max(fewest, count - taken))
    return Vectors(
        np.concatenate([*(corner.rows for corner in found[:fitting]), rows], dtype=np.int32),
        np.concatenate([*(corner.marks for corner in found[:fitting]), marks], dtype=np.uint8),
        taken + len(rows) * 2 // 3 or None,
        tuple(untried),
    )


def _conditioned(core: ReservoirCore, count: int, extra: int) -> Vectors:
    """Most rows lead to the bare core's vectors. The rest end their sequences anywhere."""
    size = core.ports.rows_per_step
    bare = vectors(core.bare, max(1, count * 3 // 4 // size), extra // size)
    led, own, untried = leading_to(core, bare.rows, bare.marks), edges(core), bare.untried
    if len(own[0]) > count // 4 + extra:
        own, untried = (own[0][:0], own[1][:0]), (*untried, "the ends of the ranges of codes")
    rest = stimulus(core.ports, max(1, count - len(led[0]) - len(own[0])))
    rows, marks = map(np.concatenate, zip(led, own, rest, strict=True))
    reset_at = max(0, (bare.reset_at or 0) * size - size // 2)  # in the middle of a step
    return Vectors(rows.astype(np.int32), marks, reset_at or None, untried)
