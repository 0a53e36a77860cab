"""Neurons that show a signal's surprises, and slow changes in its spectrum.

While the spectrum stays as it was, the innovation has no correlation with anything in the past. The
slow mean of the square of their sum shows one, once those of their own squares are taken off.
"""

import numpy as np

from bitpond.model.network.spec import GAIN_FRACTION

from .sketch import RAMP, SLOPE, SQUARE, Sketch, Taps
from .whitening import predictors

PREDICTION_REACH, PROBES = 32, 20_000
LEAK = 1 / 32
PROMINENCE = 1.7
"""A resonance's amplitude is at least so many times that of the spectrum around it."""
MOST_RADIUS = 0.995
LIMIT = 0.7
"""A resonator is clipped at so many deviations, so that its swells do not lengthen the tails."""


def innovations(sketch: Sketch, signals: list[int], length: int, reach: int) -> list[int]:
    """For each signal, a chain of `length` neurons ending in what no linear forecast foresees."""
    lags = min(reach, PREDICTION_REACH, max(2, 256 // len(signals)))
    taps = [(node, lag) for lag in range(lags + 1) for node in signals]
    covariance, ends = _covariance(sketch, taps), []
    for target, node in enumerate(signals):
        past = np.r_[:target, len(signals) : len(taps)]
        (picks, weights), gain = predictors(covariance, target, past, 2 * length), 1.0
        for first in range(1, len(picks), 2):
            pair = slice(first, first + 2)
            own = [(node, 0), *(taps[pick] for pick in picks[pair])]
            node, gain = sketch.linear(own, np.r_[1 / gain, weights[pair]])
        ends.append(node)
    return ends


def colour(sketch: Sketch, innovation: int, lags: int) -> list[int]:
    """The innovation's power, and its correlations with its own past: a new tone shows in these."""
    now = (innovation, 0)
    return [
        _power(sketch, [now]),
        *(_power(sketch, [now, (innovation, n + 1)]) for n in range(lags)),
    ]


def bursts(sketch: Sketch, innovation: int) -> int:
    """The square of the innovation's recent power, which impacts raise more than the power."""
    recent = sketch.add([(innovation, 0)], [1 / sketch.deviation(innovation)], 0, SQUARE, 1 / 4)
    return sketch.add([(sketch.source(recent), 0)], [12.0], 0, SQUARE, LEAK)


def resonances(
    sketch: Sketch, signal: int, innovation: int, count: int, reach: int
) -> tuple[list[int], list[int]]:
    """Resonators at the sharpest peaks: their powers, and their correlations with it."""
    taps = [(signal, lag) for lag in range(min(reach, 2 * PREDICTION_REACH) + 1)]
    covariance, powers, found = _covariance(sketch, taps), [], []
    whitening = np.r_[1, -np.linalg.solve(covariance[1:, 1:], covariance[1:, 0])]
    poles = np.roots(whitening)
    poles = poles[poles.imag > 0.02]
    around = np.exp(1j * (np.angle(poles)[:, None] + np.linspace(-0.25, 0.25, 21)))
    depths = np.abs(np.polyval(whitening, around))
    poles = poles[np.median(depths, axis=1) > PROMINENCE * depths[:, 10]]
    for pole in sorted(poles, key=abs, reverse=True)[:count]:
        radius, angle = min(abs(pole), MOST_RADIUS), np.angle(pole)
        loop = np.array([2 * radius * np.cos(angle), -(radius**2)]) / SLOPE
        drive = (
            np.sqrt(2 * (1 - radius**2))
            * np.sin(angle)
            / (8 * SLOPE * sketch.deviation(innovation))
        )
        # The drive takes up the rounding of the neuron's gain, so that the pole stays in place.
        spare = (np.abs(loop).sum() + drive) % 2.0**-GAIN_FRACTION
        drive += 2.0**-GAIN_FRACTION * (spare > drive / 2) - spare + 1e-9
        node = sketch.channels + len(sketch.neurons)
        sketch.source(sketch.add([(innovation, 0), (node, 1), (node, 2)], [drive, *loop], 0, RAMP))
        gain = 1 / (SLOPE * LIMIT * sketch.deviation(node))
        node = sketch.source(sketch.add([(node, 0)], [gain], 0, RAMP))
        lags = 1, 1 + int(np.clip(round(np.pi / 2 / min(angle, np.pi - angle)), 1, reach))
        powers += [_power(sketch, [(node, 1)])]
        found += [_power(sketch, [(innovation, 0), (node, lag)]) for lag in lags]
    return powers, found


def _power(sketch: Sketch, taps: Taps) -> int:
    weights = np.array([1 / sketch.deviation(node) for node, _ in taps]) / np.sqrt(len(taps))
    return sketch.add(taps, weights, 0, SQUARE, LEAK)


def _covariance(sketch: Sketch, taps: Taps) -> np.ndarray:
    """Rounding sets a floor to what can be foreseen."""
    covariance = np.cov(sketch.seen(taps, sketch.probes(PROBES)).T)
    return covariance + np.diag(1e-5 * covariance.diagonal() + 1e-9)
