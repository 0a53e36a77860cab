"""Finding wild values: the few that lie far outside all the rest, and that nothing explains.

A glitch or a logger's -9999 would set the scale and swamp the fit. True peaks stay: they have
flanks that close the gap to the rest, or they are many, or regular, or a target answers them, or
they mark a class.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from bitpond.model.base.spec import Flags, Floats, Ints

GAP = 5
"""The nearest wild value is this many times further out than any other value."""
FEW, FEW_SHARE, LONGEST_RUN = 5, 0.004, 3
MARKER_SHARE = 0.2
"""One exact value is a logger's mark for a gap, so it may be commoner, and come in long runs."""
MIN_ROWS = 20
ANSWER_ROWS, FILTER_TAPS, FILTER_ROWS = 20, 6, 5000


class WildValue(NamedTuple):
    """Where one was, in X or in y."""

    array: str
    sequence: int
    row: int
    column: int
    value: float


def wild_in_series(x: Floats, y: Floats) -> tuple[Flags, Flags]:
    """Which of a forecaster's inputs are wild, and which of its targets."""
    wild_x, wild_y = (np.column_stack([_wild(column) for column in a.T]) for a in (x, y))
    for taps in (1, FILTER_TAPS, 1):  # each pulse that is cleared makes the next filter surer
        if wild_x.any() and 4 * taps * x.shape[1] < min(len(x), FILTER_ROWS // 2):
            true = _foretold(x, y, wild_x, wild_y, taps)
            wild_x[true], wild_y[following(true, taps - 1)] = False, False
    suspects = wild_y.copy()
    for c in np.flatnonzero(wild_x.any(axis=0)):
        events = wild_x[:, c]
        after = following(events, ANSWER_ROWS)
        for m in range(y.shape[1]):
            # A glitch that strikes a whole row, or an input's own forecast, is no answer to it.
            echoes = suspects[:, m] & (events.sum() <= FEW or np.isin(y[:, m], x[events, c]))
            if _answers(y[:, m], events, ~after & ~suspects[:, m], after & ~echoes):
                wild_x[:, c], wild_y[after, m] = False, False
                break
    return wild_x, wild_y


def wild_in_classes(x: Floats, lengths: list[int], labels: Ints | None) -> Flags:
    """Which inputs are wild, of sequences laid end to end that may each have a label."""
    wild = np.column_stack([_far_out(column, _from_median(column)) for column in x.T])
    if labels is None:
        return wild
    for c in np.flatnonzero(wild.any(axis=0)):
        sequences = np.unique(np.cumsum(lengths).searchsorted(np.flatnonzero(wild[:, c]), "right"))
        struck = np.bincount(labels[sequences], minlength=labels.max() + 1)
        shares = struck / np.maximum(np.bincount(labels), 1)
        marked = (struck > 1) & (shares > 0.5)
        if marked.any() and (marked.sum() < len(marked) or len(set(x[wild[:, c], c])) > 1):
            wild[:, c] = False
    return wild


def tainted(wild_x: Flags, wild_y: Flags) -> Flags:
    """The rows with a wild target, or with a wild input so recent that it still has an effect."""
    events = np.asarray(wild_x.any(axis=1))
    memory = min(ANSWER_ROWS, len(events) // (8 * np.diff(events, prepend=False).sum() + 1))
    return np.asarray(following(events, int(memory)) | wild_y.any(axis=1))


def located(array: str, values: Floats, wild: Flags, lengths: list[int]) -> list[WildValue]:
    """The wild values of sequences laid end to end."""
    starts = np.cumsum([0, *lengths])
    rows, columns = np.nonzero(wild)
    sequences = starts.searchsorted(rows, "right") - 1
    places = (sequences, rows - starts[sequences], columns, values[wild])
    return [WildValue(array, *place) for place in zip(*(p.tolist() for p in places), strict=True)]


def held(values: Floats, unknown: Flags) -> Floats:
    """Each unknown value replaced by its column's last known one, or else by its first."""
    if not unknown.any():
        return values
    rows = np.where(unknown, unknown.argmin(axis=0), np.arange(len(values))[:, None])
    return np.take_along_axis(values, np.maximum.accumulate(rows), axis=0)


def following(events: Flags, rows: int) -> Flags:
    """Each event's row, and so many after it."""
    return np.asarray(maximum_filter1d(events, rows + 1, mode="constant", origin=rows // 2))


def _wild(values: Floats) -> Flags:
    """Those far from the median, and those far from both their neighbours, as on a trend."""
    wild = _far_out(values, _from_median(values))
    if len(values) >= MIN_ROWS:
        rest = held(values[:, None], wild[:, None])[:, 0]
        steps = np.diff(rest)
        jumps = np.minimum(np.abs(steps[:-1]), np.abs(steps[1:])) * (steps[:-1] * steps[1:] < 0)
        usual = np.quantile(np.abs(steps), 0.98)
        wild |= _far_out(rest, np.pad(np.maximum(jumps, usual), 1))
    intervals = np.diff(np.flatnonzero(np.diff(wild, prepend=False) & wild))
    regular = len(intervals) >= FEW and np.ptp(intervals) <= 0.3 * intervals.mean()
    return wild & (not regular)


def _from_median(values: Floats) -> Floats:
    return np.asarray(np.abs(values - np.median(values)))


def _far_out(values: Floats, distances: Floats) -> Flags:
    """The most values that lie beyond a gap in their distances, and are few or one marker."""
    count, wild = len(values), np.zeros(len(values), bool)
    if count < MIN_ROWS:
        return wild
    ranked = np.sort(distances)[::-1][: int(MARKER_SHARE * count) + 1]
    for size in np.flatnonzero((ranked[:-1] / GAP > ranked[1:]) & (ranked[1:] > 0)) + 1:
        beyond = (distances > ranked[size]) & ~wild
        rows = np.flatnonzero(beyond)
        isolated = not np.any(rows[LONGEST_RUN:] - rows[:-LONGEST_RUN] == LONGEST_RUN)
        few = len(rows) <= min(max(FEW, FEW_SHARE * count), count // 10)
        if not (few and isolated) and np.ptp(values[rows]):
            break
        wild |= beyond
    return wild


def _foretold(x: Floats, y: Floats, wild_x: Flags, wild_y: Flags, depth: int) -> Flags:
    """The rows whose wild inputs help a filter, fitted on calm rows, to tell the targets."""
    struck, ages = np.asarray(wild_x.any(axis=1)), np.arange(depth)
    calm = np.flatnonzero(~following(struck, depth) & ~wild_y.any(axis=1))
    calm, true = calm[:: len(calm) // FILTER_ROWS + 1], np.zeros(len(x), bool)
    if not len(calm):
        return true
    middle, spread, level = x[calm].mean(axis=0), x[calm].std(axis=0) + 1e-300, y[calm].mean(axis=0)

    def taps(values: Floats, rows: Ints) -> Floats:
        past = (values[np.maximum(rows[..., None] - ages, 0)] - middle) * (spread > 1e-300) / spread
        return np.asarray(past.reshape(*rows.shape, -1))

    weights = np.linalg.lstsq(taps(x, calm), y[calm] - level)[0]
    usual = np.abs(taps(x, calm) @ weights + level - y[calm]).mean(axis=0)
    events = np.flatnonzero(struck)[:FILTER_ROWS]
    after = np.minimum(events[:, None] + ages, len(x) - 1)
    kept, dropped = (
        np.abs(taps(values, after) @ weights + level - y[after]).sum(axis=1)
        for values in (x, held(x, wild_x))
    )
    # One mark in every column of a row is a gap in the log, however well it fits.
    helps = (2 * kept < dropped) & (dropped - kept > GAP * np.sqrt(depth) * usual)
    true[events] = helps.any(axis=1) & ~np.isin(y[events], x[wild_x]).any(axis=1)
    return true


def _answers(target: Floats, events: Flags, calm: Flags, after: Flags) -> bool:
    """Whether a target leaves the range that it has in `calm` rows soon after most events."""
    if not calm.any():
        return False
    low, high = np.quantile(target[calm], [0.002, 0.998])
    margin = (high - low) / 3
    outside = after & ((target < low - margin) | (target > high + margin))
    return bool(following(outside[::-1], ANSWER_ROWS)[::-1][events].mean() > 0.5)
