"""How regularly a column of numbers moves, which tells a clock from a signal."""

import numpy as np
import pandas as pd

from bitpond.model.base.spec import Floats

MOSTLY = 0.85


def changes(values: Floats) -> Floats:
    """From each known value to the next."""
    return np.diff(values[np.isfinite(values)])


def trend(values: Floats) -> float:
    """The share of the changes that go the commoner way."""
    steps = changes(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return float(max(up, down) / (up + down)) if up + down else 0


def evenness(values: Floats) -> float:
    """The share of the steps between times, once sorted, that are the usual step."""
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return float(np.isclose(steps, np.median(steps), rtol=0.11, atol=0).mean()) if len(steps) else 0


def usual_share(values: Floats) -> float:
    """The share of the steps, in the file's order, that are the usual one."""
    steps = changes(values[:100_000])
    steps = steps[steps != 0]
    return float(np.isclose(steps, np.median(steps), rtol=0.11).mean()) if len(steps) else 0


def repeats(values: Floats) -> float:
    """The share of the times that have come before."""
    return 0 if (values[1:] > values[:-1]).all() else 1 - len(pd.unique(values)) / len(values)


def all_whole(values: Floats) -> bool:
    """Whether every value is a whole number."""
    return bool(np.isfinite(values).all() and (values == np.rint(values)).all())
