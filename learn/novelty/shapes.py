"""Neurons that show a signal's shapes and rhythm: thresholds on three widely spaced taps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from bitpond.model.base.spec import Floats

from .sketch import CURVES, FAN_IN, RAMP, SLOPE, SQUARE, Sketch, Taps, attainable

SLOWEST = 256
POOL = 5
"""So many candidates are drawn for each neuron that is kept."""
PROBES, MOST_STEPS = 3000, 16_000
SHARPNESS = 3
"""A drive's standard deviation, where the ramp goes from -1 to 1."""
ENVELOPE_ODDS, MIXED, UNEVEN = 3, 0.2, 0.5
FLOOR = 1e-4
"""A variance that is added to each state's, so that none counts for much by being almost still."""


class Source(NamedTuple):
    """A node that is smoothed over so many `rows`: a copy of an `input`, or its envelope."""

    node: int
    input: int
    rows: int
    envelope: bool = False


class Shape(NamedTuple):
    """A candidate neuron."""

    taps: Taps
    weights: Floats
    level: float


def sources(sketch: Sketch, signal: int, scale: int, *, few: bool) -> list[Source]:
    """Smoothed copies of a signal whose details last `scale` rows, and of those details' power."""
    spans = [scale, 4 * scale, *[16 * scale] * (not few)]
    copies = [
        sketch.linear([(signal, 0)], [1.0], 1 / min(rows, SLOWEST)) if rows > 1 else (signal, 1.0)
        for rows in spans
    ]
    found = [Source(node, signal, rows) for (node, _), rows in zip(copies, spans, strict=True)]
    taps = [(node, 0) for node, _ in copies[:2]]
    weights = np.array([1 / copies[0][1], -1 / copies[1][1]])
    weights /= 4 * SLOPE * (sketch.seen(taps) @ weights).std() + 1e-6
    details = [(sketch.source(sketch.add(taps, weights, 0, RAMP)), 0)]
    for rows in spans[1:]:
        power = sketch.source(sketch.add(details, [4.0], 0, SQUARE, 1 / min(rows, SLOWEST)))
        found.append(Source(power, signal, rows, envelope=True))
    return found


def shapes(
    sketch: Sketch,
    readable: list[Source],
    count: int,
    reach: int,
    pooling: int,
    rng: np.random.Generator,
) -> list[int]:
    """Of many that are drawn, the neurons that best tell the signal from a spliced copy of it."""
    drawn = [_drawn(sketch, readable, reach, rng) for _ in range(POOL * count)]
    stride = max(1, pooling // 12)
    rows = sketch.settled[: MOST_STEPS * stride : stride]
    normal, strange = (
        _pooled(replace(own, settled=rows), drawn, stride / pooling)
        for own in (sketch, _spliced(sketch, reach, rng))
    )
    mean = normal.mean(axis=1, keepdims=True)
    moments = (np.asarray((x - mean) @ (x - mean).T / x.shape[1], float) for x in (normal, strange))
    return [sketch.add(*drawn[n], RAMP, 1 / pooling) for n in _telling(count, *moments)]


def _drawn(sketch: Sketch, readable: list[Source], reach: int, rng: np.random.Generator) -> Shape:
    """Its span is log-uniform, and its threshold is at a random quantile."""
    least = min(2 * min(source.rows for source in readable), reach)
    span = np.exp(rng.uniform(np.log(least), np.log(reach)))
    middle = rng.uniform(0.1, 0.9) if rng.random() < UNEVEN else 0.5
    lags = np.ceil([0, middle * span, span]).astype(int).tolist()
    odds = np.array([(s.rows <= span) * ENVELOPE_ODDS**s.envelope + 1e-6 for s in readable])
    first, other = (readable[n] for n in rng.choice(len(odds), 2, p=odds / odds.sum()))
    taps, weights = [(first.node, lag) for lag in lags], rng.normal(size=FAN_IN)
    # Weights that add up to 0 are blind to a drifting level.
    weights -= weights.mean() * (not first.envelope)
    if other.input != first.input and rng.random() < 2 * MIXED:
        taps[1] = (other.node, lags[1] * int(rng.integers(2)))
        weights[1] *= sketch.deviation(first.node) / sketch.deviation(other.node)
    sums = sketch.seen(taps, rng.choice(sketch.settled, PROBES)) @ weights
    gain, level = (
        SHARPNESS / SLOPE / (sums.std() + 1e-9),
        np.quantile(sums, rng.uniform(0.03, 0.97)),
    )
    gain *= attainable(gain * weights, gain * level)
    return Shape(taps, gain * weights, gain * level)


def _spliced(sketch: Sketch, length: int, rng: np.random.Generator) -> Sketch:
    """The same sources in random pieces that fade into each other: normal shapes, out of turn."""
    piece, along = np.divmod(np.arange(len(sketch.states[0])), length)
    starts, share = rng.choice(sketch.settled, piece[-1] + 2), (along / (length / 20)).clip(0, 1)
    new, old = starts[piece + 1] + along, starts[piece] + along + length
    states = {
        node: own.take(new, mode="wrap") * share + own.take(old, mode="wrap") * (1 - share)
        for node, own in sketch.states.items()
    }
    return replace(sketch, states=states)


def _pooled(sketch: Sketch, drawn: list[Shape], leak: float) -> Floats:
    """[candidate, row]: their states, nearly, on every third row."""
    states = [
        lfilter([leak], [1, leak - 1], CURVES[RAMP](sketch.seen(taps) @ weights - level))[::3]
        for taps, weights, level in drawn
    ]
    return np.array(states, np.float32)


def _telling(count: int, normal: Floats, strange: Floats) -> list[int]:
    """In turn, the one whose residual, given those before it, grows most on the strange rows."""
    normal, picked = normal + FLOOR * np.eye(len(normal)), list[int]()
    for _ in range(count):
        ratios = strange.diagonal() / np.maximum(normal.diagonal(), FLOOR)
        ratios[picked] = -1
        picked.append(best := int(ratios.argmax()))
        shares = normal[best] / normal[best, best]
        half = np.outer(shares, strange[best] - shares * strange[best, best] / 2)
        normal, strange = normal - np.outer(shares, normal[best]), strange - half - half.T
    return picked
