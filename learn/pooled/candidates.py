"""Proposing neurons that count how often a pattern occurs: at random, or as variations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.arithmetic import Arithmetic

from .filters import Filters
from .neurons import FAN_IN, STEP, STEP_SLOPE, Neurons, Signals, within_limits

PROBES = 96
UNEVEN, TIMED = 0.4, 0.25
"""The shares whose taps are unevenly spaced, and that read the clock."""
VARIATION = 0.3


class Style(NamedTuple):
    """The shares of candidates that read several nodes, and whose weights add up to 0.

    `sharpness` is the range of their drives' deviations, where the ramp goes from -1 to 1.
    """

    mixed: float
    balanced: float
    sharpness: tuple[float, float]


WAVEFORM, SEVERAL_CHANNELS = Style(0.3, 0.85, (1.5, 80)), Style(0.8, 0.4, (0.4, 15))


@dataclass(frozen=True)
class Proposer:
    """Draws neurons that read the inputs and the filters, up to `reach` rows back."""

    arithmetic: Arithmetic
    filters: Filters
    signals: Signals
    reach: int
    style: Style
    rng: np.random.Generator

    def fresh(self, count: int) -> Neurons:
        """Thresholds at random quantiles of three taps, whose span is log-uniform."""
        rng, shape, scales = self.rng, (count, FAN_IN), self.filters.scales
        spacing = np.maximum(np.exp(rng.uniform(0, np.log(max(self.reach / 2, 1)), count)), 1)
        lags = spacing.astype(int)[:, None] * np.arange(FAN_IN)
        uneven = rng.random(count) < UNEVEN
        lags[uneven, 1] = np.ceil(rng.uniform(0.1, 0.9, count) * lags[:, 2])[uneven]
        order = np.argsort(scales, kind="stable")
        sources = order[
            rng.integers(0, scales[order].searchsorted(spacing, "right")[:, None], shape)
        ]
        alone = rng.random(count) > self.style.mixed
        sources[alone] = sources[alone, :1]
        weights = rng.normal(size=shape)
        weights -= weights.mean(axis=1, keepdims=True) * (
            rng.random((count, 1)) < self.style.balanced
        )
        if self.filters.clock is not None:
            timed = rng.random(count) < TIMED
            sources[timed, 1], lags[timed, 1] = self.filters.clock, 0
            weights[timed & alone, 2] = -weights[timed & alone, 0]
        lags = lags.clip(0, self.reach)
        # Probes from a single sequence also put thresholds where only one class reaches.
        sequences = rng.integers(0, len(self.signals.starts), (count, 1)).repeat(PROBES, axis=1)
        seen = self.signals.seen(sources, lags, sequences, rng)
        weights = shares_of(weights / (seen.std(axis=1) + 0.01), self.arithmetic)
        means = np.sort(np.einsum("npk,nk->np", seen, weights), axis=1)
        levels = means[np.arange(count), rng.integers(1, PROBES - 1, count)]
        softest, sharpest = self.style.sharpness
        sharpness = softest * (sharpest / softest) ** rng.random(count)
        gains = sharpness / (STEP_SLOPE * means.std(axis=1) + 1e-4)
        return thresholds(sources, lags, weights, gains, levels)

    def variations(self, parents: Neurons, count: int) -> Neurons:
        """Copies of some neurons, with their taps, weights, threshold and sharpness nudged."""
        rng, shape = self.rng, (count, FAN_IN)
        p = parents[rng.integers(0, len(parents), count)]
        size = VARIATION * np.exp(0.5 * rng.normal(size=(count, 1)))
        stretch = np.exp(size * (0.7 * rng.normal(size=(count, 1)) + 0.4 * rng.normal(size=shape)))
        lags = np.rint(p.lags * stretch).clip(0, self.reach).astype(int)
        sequences = rng.integers(0, len(self.signals.starts), (count, PROBES // 2))
        seen = self.signals.seen(p.sources, p.lags, sequences, rng)
        drives = np.einsum("npk,nk->np", seen, p.weights) + p.biases[:, None]
        deviation = drives.std(axis=1) + 1e-6
        seen = self.signals.seen(p.sources, lags, sequences, rng)
        nudges = 0.6 * size * rng.normal(size=shape) * deviation[:, None]
        weights = shares_of(p.weights + nudges / (seen.std(axis=1) + 0.01), self.arithmetic)
        means = np.einsum("npk,nk->np", seen, weights)
        shift, sharpening = size.T * rng.normal(size=(2, count))
        spread = means.std(axis=1) + 1e-6
        levels = means.mean(axis=1) - (drives.mean(axis=1) / deviation + shift) * spread
        gains = deviation / spread * np.exp(2 * sharpening)
        return thresholds(p.sources, lags, weights, gains, levels)


def shares_of(weights: Floats, arithmetic: Arithmetic) -> Floats:
    """Weights as a mean takes them: in whole units, with sizes that add up to 1."""
    ends, unit = (np.abs(weights) + 1e-12).cumsum(axis=1), arithmetic.weight_unit
    shares = np.diff(np.rint(ends / ends[:, -1:] * unit), prepend=0)
    return np.asarray(np.copysign(shares, weights) / unit)


def thresholds(sources: Ints, lags: Ints, shares: Floats, gains: Floats, levels: Floats) -> Neurons:
    """Neurons whose ramps are centred where their means are at `levels`."""
    gains, ones = within_limits(np.maximum(gains, 1 / 32), levels), np.ones(len(gains))
    gains = np.floor(gains * 256) / 256
    weights = shares * gains[:, None] * (1 - 1e-9)
    return Neurons(sources, lags, weights, -gains * levels, ones, np.full(len(gains), STEP))
