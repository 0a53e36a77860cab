"""How many rows a second a table's time column shows."""

import re

import numpy as np

from bitpond.host.tables.names import COUNTER, plain
from bitpond.model.base.spec import Ints

from .time import Time

MOST_STEPS = 100_000
UNITS = {
    r"s|sec|secs|seconds?": 1,
    r"ms|msec|millis|milliseconds?": 1e-3,
    r"[uμ]s|[uμ]sec|micros|microseconds?": 1e-6,
    r"ns|nanos|nanoseconds?": 1e-9,
    r"min|minutes?": 60,
    r"h|hours?": 3600,
}


def rate_of(time: Time, rows: Ints, starts: Ints) -> float:
    """The mean rate between gaps, since stamps are often rounded. 0 if the unit is unknown."""
    steps = np.delete(np.diff(time.values[rows]), starts[1:] - 1)[:MOST_STEPS]
    if time.loose or not (steps > 0).any():
        return 0
    usual = np.median(steps[steps > 0])
    longest = usual * (1.75 if np.mean(steps > 1.75 * usual) < 0.02 else 5)
    step = steps[(steps >= 0) & (steps <= longest)].mean()
    unit = _unit(time, usual)
    return float(f"{1 / (step * unit):.6g}") if unit else 0


def _unit(time: Time, step: float) -> float:
    """Seconds in a unit. With none in its name, a time in fractions is taken to be in seconds."""
    if time.finest != "count":
        return 1
    if time.dated and 1e9 <= time.values[0] / (scale := _epoch_scale(time.values[0])) < 2.2e9:
        return 1 / scale
    name = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", time.columns[0]))
    for word in re.findall(r"\w+", name):
        for pattern, seconds in UNITS.items():
            if re.fullmatch(pattern, word):
                return seconds
    return float(step < 1 and (name == "t" or not COUNTER.fullmatch(name)))


def _epoch_scale(stamp: float) -> float:
    return float(1000 ** (np.log10(stamp) // 3 - 3))
