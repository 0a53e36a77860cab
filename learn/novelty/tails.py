"""The level that a reading passes on a given share of rows, even one too small to be counted.

Readings within `memory` rows of each other are not independent.
"""

import numpy as np
from scipy.special import chdtri

from bitpond.model.base.spec import Ints

EXCURSIONS = 12
"""A quantile is believed if the readings pass it on so many separate occasions."""
BULK, ROOT = 0.2, 4
CAUTION = 0.6
"""Products of signals have longer tails than Gaussians, much as fewer of those would."""


def quick_level(readings: Ints, rate: float, memory: int) -> float:
    """Beyond the highest quantile that can be believed, fourth roots have an exponential tail."""
    roots, share = readings ** (1 / ROOT), rate
    ordered = np.sort(roots)
    while True:
        base = ordered[min(int(len(roots) * (1 - share)), len(roots) - 1)]
        above = np.flatnonzero(roots > base)
        count = np.count_nonzero(np.diff(above, prepend=-np.inf) > memory)
        if count >= EXCURSIONS or share >= BULK:
            break
        share = min(1.5 * share, BULK)
    doubt = 1 / max(int(count), 1) ** 0.5
    excess = max(np.mean(roots[above] - base) if len(above) else 0, 0.6 * roots.std())
    return float((base + excess * (1 + doubt) * (np.log(share / rate) + doubt)) ** ROOT)


def slow_level(readings: Ints, rate: float, memory: int, freedom: float, least: float) -> float:
    """Slow means are Gaussian, so the sum of their squares is chi-squared, if the signal is steady.

    Its mean is then `least`. If it drifts, the readings vary more than that allows, and
    are taken at their word.
    """
    mean, spans = readings.mean(), len(readings) / (2 * memory)
    seen = 2 * mean**2 / (readings.var() + 1e-9)
    freedom = CAUTION * max(1, min(freedom, seen * (1 + 2 / np.sqrt(spans))))
    level = (
        max(mean * (1 + 2 * np.sqrt(2 / freedom / spans)), least) * chdtri(freedom, rate) / freedom
    )
    return float(max(level, np.quantile(readings, 1 - rate)))
