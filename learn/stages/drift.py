"""Telling whether a signal drifts, and whether the targets need its level or only its changes."""

import numpy as np

from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.learn.training_set import TrainingSet
from bitpond.model.base.spec import Floats

BLOCKS = 8
PROBE_ROWS, PROBE_TAPS, PROBE_NEURONS = 4000, 20, 60
PROBE_PENALTIES = (1e-10, 1e-7, 1e-4, 1e-2, 1.0)


def trends(values: Floats) -> bool:
    """Whether a signal keeps moving one way."""
    between, straight = _drift(values)
    return between > 0.1 and straight > 0.75


def wanders(values: Floats) -> bool:
    """Whether the past range says little of the future's, as with a trend or a random walk."""
    return trends(values) or _drift(values)[0] > 0.5


def probe_loss(training: TrainingSet) -> float:
    """The mean log error on held-out rows of a quick stand-in for a trained design.

    That is a linear filter, with some random neurons beside it where they help.
    """
    part, rng = training.excerpt(PROBE_ROWS), np.random.default_rng(0)
    fitted, channels = part.scored & ~part.held_out, part.rows.shape[1]
    if not (fitted.any() and part.held_out.any()):
        return 0.0
    x = (part.rows - part.rows.mean(axis=0)) / (part.rows.std(axis=0) + 1)
    depth = int(np.clip(min(fitted.sum() // 10, 200) // channels, 1, PROBE_TAPS))
    taps = np.hstack([np.roll(x, age, axis=0) for age in range(depth)])
    ages = np.minimum(rng.geometric(0.5, (PROBE_NEURONS, 2)), depth) - 1
    sources = ages * channels + rng.integers(0, channels, ages.shape)
    drives = (taps[:, sources] * rng.normal(size=ages.shape)).sum(axis=2)
    features = np.hstack([taps, np.tanh(drives + rng.normal(size=PROBE_NEURONS))])
    targets = part.targets - part.targets[fitted].mean(axis=0)
    moments = Moments(features.shape[1]).add(features[fitted], targets[fitted])
    judged = features[part.held_out], targets[part.held_out]
    sizes = [channels - 1, taps.shape[1] - 1, -1]
    errors = [Ridge(moments, penalty).errors_by_size(*judged)[sizes] for penalty in PROBE_PENALTIES]
    return float(np.log(np.min(errors, axis=(0, 1)) + 1 / 12).mean())


def _drift(values: Floats) -> tuple[float, float]:
    """The share of the variance that lies between long blocks, and of that, in a straight line."""
    if len(values) < 4 * BLOCKS:
        return 0.0, 0.0
    means = np.array([block.mean() for block in np.array_split(values, BLOCKS)])
    if means.std() <= 1e-9 * np.ptp(values) or not np.ptp(values):
        return 0.0, 0.0
    return means.var() / values.var(), np.corrcoef(means, np.arange(BLOCKS))[0, 1] ** 2
