"""Input rows that exercise a design: random patterns, and the corners that those would miss."""

from typing import NamedTuple

import numpy as np

from bitpond.model import Core
from bitpond.model.base.spec import Ints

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
