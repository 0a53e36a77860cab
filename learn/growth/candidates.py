"""Proposing neurons for a growing network: at random, or as variations on promising ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN, quantise_neurons

PIPELINE_GAP = 32
ACTIVATIONS = ("tanh", "sine")
SWING = (0.6, 2.5)
SLOWEST_LEAK = 0.05
STRONGEST_LOOP = 0.9
LINE_SHARE, ANY_AGE_SHARE, UNLAGGED_SHARE = 0.65, 0.35, 0.6
"""Of synapses: those from the delay line; of these, those not biased to recent samples; and of the
rest, those that read this step's state where they may."""
LEAKY_SHARE, LOOPED_SHARE = 0.15, 0.2


@dataclass(frozen=True)
class Sketches:
    """Neurons in units that do not depend on their sources, so that variations make sense.

    `mix` weighs the sources as if each had variance 1, and `swing` is the drive's standard
    deviation. A `loop` other than 0 is a weight from the neuron itself, in place of the last
    source.
    """

    sources: Ints
    lags: Ints
    mix: Floats
    swing: Floats
    offset: Floats
    leak: Floats
    loop: Floats
    activation: Ints

    def __getitem__(self, picks: Any) -> "Sketches":
        return Sketches(*(values[picks] for values in vars(self).values()))

    def __add__(self, other: "Sketches") -> "Sketches":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Sketches(*(np.concatenate(pair) for pair in pairs))


@dataclass(frozen=True)
class Proposer:
    """Draws neurons that read a delay line of `depth` steps and the neurons after it."""

    arithmetic: Arithmetic
    channels: int
    depth: int
    fan_in: int
    rng: np.random.Generator

    def fresh(self, count: int, nodes: int) -> Sketches:
        """Random neurons, to follow `nodes` existing ones."""
        rng, shape = self.rng, (count, self.fan_in)
        first = self.channels * (self.depth + 1)
        recent = np.minimum(rng.geometric(0.4, shape) - 1, self.depth + 1)
        age = np.where(
            rng.random(shape) < ANY_AGE_SHARE, rng.integers(0, self.depth + 2, shape), recent
        )
        line = rng.integers(0, self.channels, shape) + self.channels * np.maximum(age - 1, 0)
        neuron = rng.integers(min(first, nodes - 1), nodes, shape)
        lagged = (neuron > nodes - PIPELINE_GAP) | (rng.random(shape) > UNLAGGED_SHARE)
        from_line = (rng.random(shape) < LINE_SHARE) | (nodes == first)
        leaky, looped = (
            rng.random(count) < LEAKY_SHARE,
            rng.random(count) < LOOPED_SHARE * (self.fan_in > 1),
        )
        return Sketches(
            sources=np.where(from_line, line, neuron),
            lags=np.where(from_line, age > 0, lagged).astype(int),
            mix=rng.normal(size=shape),
            swing=SWING[0] * (SWING[1] / SWING[0]) ** rng.random(count),
            offset=rng.normal(size=count),
            leak=SLOWEST_LEAK ** (leaky * rng.random(count)),
            loop=looped * rng.uniform(-STRONGEST_LOOP, STRONGEST_LOOP, count),
            activation=rng.integers(0, len(ACTIVATIONS), count),
        )

    def variations(self, ranked: Sketches, count: int, nodes: int) -> Sketches:
        """Altered copies, mostly of the first of some neurons."""
        rng, other = self.rng, self.fresh(count, nodes)
        base = ranked[np.minimum(rng.geometric(0.25, count), len(ranked.swing)) - 1]
        size = 0.25 * np.exp(0.7 * rng.normal(size=count))
        wobbles = np.exp(size * rng.normal(size=(2, count)))
        rewired, redrawn = rng.random(base.mix.shape) < 0.15, rng.random((3, count)) < 0.1
        leak = np.where(base.leak < 1, np.clip(base.leak * wobbles[0], SLOWEST_LEAK / 2, 1), 1)
        return Sketches(
            sources=np.where(rewired, other.sources, base.sources),
            lags=np.where(rewired, other.lags, base.lags),
            mix=base.mix + other.mix * (size * np.abs(base.mix).mean(axis=1))[:, None],
            swing=np.clip(base.swing * wobbles[1], 0.1, 1.5 * SWING[1]),
            offset=base.offset + size * other.offset,
            leak=np.where(redrawn[0], other.leak, leak),
            loop=np.where(redrawn[1], other.loop, base.loop),
            activation=np.where(redrawn[2], other.activation, base.activation),
        )

    def realise(self, sketches: Sketches, states: Ints, probes: Ints) -> dict[str, Any]:
        """`Reservoir` fields for neurons that follow `states`, scaled by those at rows `probes`."""
        s, looped = sketches, sketches.loop != 0
        seen = states[probes[:, None, None] - s.lags, s.sources] / 2**15
        weights = s.mix / (seen.std(axis=0) + 0.01)
        weights[looped, -1] = 0
        drives = (seen * weights).sum(axis=2)
        steepest = (MAX_GAIN - 1) / np.abs(weights).sum(axis=1)
        scale = np.minimum(s.swing / (drives.std(axis=0) + 1e-9), steepest)
        weights, drives = weights * scale[:, None], drives * scale
        biases = s.offset * np.maximum(drives.std(axis=0), 0.7) - drives.mean(axis=0)
        sources, lags = s.sources.copy(), s.lags.copy()
        weights[looped, -1], lags[looped, -1] = s.loop[looped], 1
        sources[looped, -1] = states.shape[1] + np.flatnonzero(looped)
        numbers = quantise_neurons(
            self.arithmetic, weights, biases.clip(-MAX_BIAS, MAX_BIAS), s.leak
        )
        return {"sources": sources, "lags": lags, "activations": s.activation, **numbers}
