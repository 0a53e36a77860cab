"""Knowing again the rows that shaped a design, so that they are never called test rows.

A design keeps fingerprints of some short runs of those rows. They are found in any file that has
them, whether it was cut, added to or saved again.
"""

from typing import Any

import numpy as np

from bitpond.host.dataset import Dataset
from bitpond.model import Design, Microphone
from bitpond.model.base.spec import Floats

from .outcome import MANY_SEQUENCES, Split
from .scoring import split

RUN, PRINTS = 12, 48
_ODD = np.uint64(0x9E3779B97F4A7C15)


def remembering(design: Design, fitted: list[Floats]) -> Design:
    """The design, with these sequences added to those that it has seen."""
    prints = _prints(_joined(design, fitted))
    distinct, counts = np.unique(prints, return_counts=True)
    # A run that recurs, as in a steady or a periodic input, says nothing of where it was.
    once = prints[np.isin(prints, distinct[counts == 1])]
    chosen = once[np.linspace(0, len(once) - 1, min(PRINTS, len(once))).astype(int)]
    earlier: Any = design.settings.get("seen", [])
    seen = [*earlier[-7:], chosen.astype(">u8").tobytes().hex()]
    return design.replace(settings=design.settings | {"seen": seen})


def unseen_from(design: Design, data: Dataset) -> int | None:
    """The first row of the sequences, laid end to end, from which on it may be tested.

    It is None for a design that keeps no record of them.
    """
    rows, settings = _joined(design, data.inputs), dict[str, Any](design.settings)
    if settings.get("data_digest") == data.digest():
        share = settings.get("test_share", 0) if data.targets else 0
        # Designs with no fingerprints kept back whole sequences, however few there were.
        share *= "seen" in settings or not 1 < len(data.inputs) < MANY_SEQUENCES
        return scored_from(data, split(data, None, share, design.horizon)) if share else len(rows)
    if "seen" not in settings:
        return None
    first, prints = 0, _prints(rows)
    for record in settings["seen"]:
        kept = np.frombuffer(bytes.fromhex(record), ">u8").astype(np.uint64)
        if (found := np.flatnonzero(np.isin(prints, kept))).size:
            whole = prints[found[-1]] == kept[-1]  # or else the seen rows may go on to the end
            first = max(first, int(found[-1]) + RUN if whole else len(rows))
    return first


def scored_from(data: Dataset, parts: Split) -> int:
    """The first row that is kept back, of a forecaster's sequences laid end to end."""
    return parts.starts[0] if parts.starts else sum(map(len, data.inputs[: len(parts.xs)]))


def has_seen(design: Design, data: Dataset) -> bool:
    """Whether some of these rows shaped the design."""
    return bool(unseen_from(design, data))


def _joined(design: Design, sequences: list[Floats]) -> Floats:
    """Sound has so many rows that a few of each recording's must do."""
    thinned = isinstance(design.front_end, Microphone)
    return np.concatenate([x[:: 1 + len(x) // 100] if thinned else x for x in sequences])


def _prints(rows: Floats) -> Any:
    """A number for each run of rows, which the last digits of their values do not change."""
    with np.errstate(over="ignore"):
        words = (rows + 0.0).astype(np.float32).view(np.uint32).astype(np.uint64)
    each = np.zeros(len(rows), np.uint64)
    for column in words.T:
        each = (each + column) * _ODD
    prints = np.zeros(max(0, len(rows) - RUN + 1), np.uint64)
    for step in range(RUN):
        prints = (prints ^ prints >> np.uint64(29)) * _ODD + each[step : step + len(prints)]
    return prints
