"""From normal rows to a detector."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from bitpond.learn.settings import Progress
from bitpond.learn.stages.conditioning import bandwidth
from bitpond.model import Alarm, Detector, Mark, Monitor, Reservoir
from bitpond.model.base.spec import Flags, Floats, Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.novelty.kernel import DetectorModel
from bitpond.model.novelty.spec import (
    BIAS_FEATURE,
    ENERGY_SHIFT,
    MAX_RESIDUALS,
    RESIDUAL_SHIFT,
)

from .shapes import FLOOR, SLOWEST, shapes, sources
from .sketch import Sketch
from .spectrum import bursts, colour, innovations, resonances
from .tails import quick_level, slow_level
from .whitening import whitened

THRESHOLD = 1 << 16
"""The score's word at the threshold."""
HELD_OUT, BLOCKS = 0.4, 2
MOST_FITTED, MOST_JUDGED = 200_000, 2_000_000
TERMS, LARGEST = 11, 32_000
TRIAL_SIZE = 128
"""A residual's deviation before its monitor is scaled."""
REACH, POOLING = 160, 12
"""How far back shapes look, and over how long they are pooled, in spans of the signal's details."""
HISTORY_WORDS = 15_000
"""What shapes may take of the history, so that it fits one of the iCE40's large RAMs."""
SLOW_ROWS, MOST_LAGS = 1024, 24
IMPULSIVE = 10
"""A signal of a higher kurtosis is a train of events, whose spectrum changes with their rate."""
SPECTRAL_SHARE = 0.6
"""Of the neurons, where a signal is not impulsive."""


@dataclass(frozen=True)
class Normal:
    """Normal steps, whose last word says whether the others left their limits."""

    rows: Ints
    marks: Ints
    rows_per_step: int = 1


class Group(NamedTuple):
    """The nodes that a monitor watches, and others that only help to predict them."""

    watched: list[int]
    helping: list[int]


@dataclass(frozen=True)
class Watch:
    """A monitor in real numbers. Its readings within `memory` steps are not independent.

    Its residuals are worth `freedom` independent ones, and a steady signal's mean reading is
    `expected`. The readings have been multiplied by `gain` since.
    """

    nodes: Ints
    weights: Floats
    means: Floats
    smoothing: int = 0
    settling: int = 0
    memory: int = 0
    freedom: float = 1.0
    expected: float = 0.0
    gain: float = 1.0
    offset: float = 0.0


def fit_detector(
    normal: Normal,
    neurons: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Detector:
    """A detector whose score passes `THRESHOLD` on at most about a share `rate` of normal steps."""
    rows, marks = normal.rows[-MOST_JUDGED:], normal.marks[-MOST_JUDGED:]
    count, ends = np.arange(len(rows)), np.flatnonzero(marks & Mark.END_SEQUENCE)
    room = max(1, int(np.median(np.diff(ends, prepend=-1))) // 8)
    scale = int(np.clip(0.3 / bandwidth(rows[:, :-1], 0.95), 1, 20))
    reach, pooling = min(REACH * scale, room), min(POOLING * scale, SLOWEST, -(-room // 8))
    settling = min(reach + 8 * max(pooling, 32), 3 * room)
    counted = count - np.r_[0, ends + 1][ends.searchsorted(count)] >= settling
    counted[ends] &= normal.rows_per_step == 1
    late = counted.cumsum() * BLOCKS / (counted.sum() + 1) % 1 >= 1 - HELD_OUT
    held_out, fitted = counted & late, counted & ~late
    fitted = fitted[: (cut := int(fitted.cumsum().searchsorted(MOST_FITTED)) + 1)]

    sketch = Sketch(dict(enumerate(rows[:cut].T / 2**15)), np.flatnonzero(fitted), rows.shape[1])
    drawn, surprises, *spectra = _describe(sketch, neurons, scale, reach, pooling, rng)
    progress(0.5)
    reservoir = sketch.reservoir()
    states = reservoir_states(reservoir, rows[:cut], marks[:cut])
    slow = int(np.log2(np.clip(held_out.sum() / 8, 1, max(1, SLOW_ROWS / normal.rows_per_step))))
    plans = [(drawn, 0, 4 * pooling, FLOOR * 2**30), (surprises, 0, 8, 16)]
    plans += [(group, slow, 1 << slow, 1) for group in spectra]
    watches = [
        replace(_watch(states, fitted, *p), settling=settling) for p in plans if p[0].watched
    ]
    progress(0.7)
    for _ in range(2):  # rounding and saturation depend on the scale, so it is checked once more
        trial = _detector(reservoir, [replace(watch, offset=0) for watch in watches])
        pairs = zip(watches, DetectorModel(trial).readings(rows, marks)[counted].T, strict=True)
        watches = [_scaled(*pair, held_out[counted], rate / len(watches)) for pair in pairs]
    # The word that says so is read alone, and so strongly that a filtered trace of it is enough.
    outside = Watch(
        np.full((1, TERMS), rows.shape[1] - 1), np.full((1, TERMS), 31.0), np.zeros((1, TERMS))
    )
    core = _detector(reservoir, [outside, *watches])
    return core.replace(skips_last=normal.rows_per_step > 1)


def _describe(
    sketch: Sketch, neurons: int, scale: int, reach: int, pooling: int, rng: np.random.Generator
) -> tuple[Group, Group, Group, Group]:
    """Add the neurons. Returns the nodes that show shapes, surprises, peaks and colours."""
    signals = [sketch.linear([(c, 0)], [1.0])[0] for c in range(sketch.channels - 1)]
    readable = [s for node in signals for s in sources(sketch, node, scale, few=len(signals) > 2)]
    steady = [node for node in signals if _kurtosis(sketch.seen([(node, 0)])) < IMPULSIVE]
    spectral = min(int((neurons - len(sketch.neurons)) * SPECTRAL_SHARE), MAX_RESIDUALS)
    share, reach = spectral // len(signals), min(reach, HISTORY_WORDS // len(readable))
    length, count = min(max(1, share // 6), 12), min(share // 12, 8)
    surprises = innovations(sketch, steady, length, reach) if steady else []
    peaks, colours = Group([], []), Group([], [])
    for signal, innovation in zip(steady, surprises, strict=True):
        powers, correlations = resonances(sketch, signal, innovation, count, reach)
        lags = int(np.clip(share - length - 5 * len(powers) - 3, 0, min(reach, MOST_LAGS)))
        own = colour(sketch, innovation, lags)
        peaks.watched.extend([own[0], bursts(sketch, innovation), *correlations])
        peaks.helping.extend(powers)
        colours.watched.extend(own)
    left = min(max(neurons - len(sketch.neurons), 1), MAX_RESIDUALS)
    drawn = shapes(sketch, readable, left, reach, pooling, rng)
    return Group(drawn, []), Group(surprises, []), peaks, colours


def _kurtosis(values: Floats) -> float:
    """With the rarest values clipped, so that a few outliers are not taken for events."""
    squares = (values - values.mean()) ** 2
    squares = np.minimum(squares, np.quantile(squares, 0.998))
    return float(np.mean(squares**2) / (squares.mean() ** 2 + 1e-30))


def _watch(
    states: Ints, fitted: Flags, group: Group, smoothing: int, memory: int, floor: float
) -> Watch:
    """Whitens some nodes, so that each residual's mean has a deviation of about `TRIAL_SIZE`."""
    nodes = group.helping + group.watched
    own = states[fitted][:, nodes].T.astype(np.float32)
    means = own.mean(axis=1, dtype=float)
    # The rows hold few spans of a slow mean, so its variance is scaled from a quicker one's.
    quicker = min(smoothing, max(smoothing - 3, 4))
    leak = np.float32(2.0**-quicker)
    own -= means[:, None].astype(np.float32)
    own = lfilter([leak], np.array([1, leak - 1], np.float32), own) if quicker else own
    own = own[:, :: max(1, memory // 32)].astype(float)
    covariance = own @ own.T / own.shape[1] / 2.0 ** (smoothing - quicker)
    picks, weights = whitened(covariance + floor * np.eye(len(nodes)), TERMS)
    picks, weights = picks[len(group.helping) :], weights[len(group.helping) :]
    matrix = np.zeros((len(picks), len(nodes)))
    np.add.at(matrix, (np.arange(len(picks))[:, None], picks), weights)
    left = matrix @ covariance @ matrix.T
    freedom = max(1, np.trace(left) ** 2 / (np.sum(left**2) + 1e-30))
    # The means that are taken off were themselves found from few spans.
    expected = np.trace(left) * (1 + 4 * memory / fitted.sum()) * TRIAL_SIZE**2 / 2**ENERGY_SHIFT
    read = np.array(nodes)[picks]
    return Watch(read, weights * TRIAL_SIZE, means[picks], smoothing, 0, memory, freedom, expected)


def _scaled(watch: Watch, readings: Ints, held_out: Flags, rate: float) -> Watch:
    """The same, with usual readings near 0 and `THRESHOLD` passed at that rate.

    Fitted rows flatter a monitor, so they can raise its threshold but not lower it.
    """
    usual, parts = np.quantile(readings[held_out], 0.25), (readings[held_out], readings)
    if watch.smoothing:
        expected = watch.expected * watch.gain
        threshold = max(slow_level(r, rate, watch.memory, watch.freedom, expected) for r in parts)
    else:
        threshold = max(quick_level(r, rate, watch.memory) for r in parts)
    least = TRIAL_SIZE**2 / 2**ENERGY_SHIFT * watch.gain  # for a signal with no noise at all
    gain = THRESHOLD / max(threshold - usual, least)
    weights = watch.weights * np.sqrt(gain)
    return replace(watch, weights=weights, gain=watch.gain * gain, offset=usual * gain)


def _detector(reservoir: Reservoir, watches: list[Watch]) -> Detector:
    """In integers. A residual whose numbers would not fit is made smaller."""
    weights = np.vstack([watch.weights for watch in watches]) * 2**RESIDUAL_SHIFT
    means = np.vstack([watch.means for watch in watches]) / BIAS_FEATURE
    largest = np.abs(np.column_stack([weights, (weights * means).sum(axis=1)])).max(axis=1)
    weights = np.rint(weights / np.maximum(1, largest[:, None] / LARGEST))
    return Detector(
        reservoir=reservoir,
        nodes=np.vstack([watch.nodes for watch in watches]),
        weights=weights.astype(int),
        biases=-np.rint((weights * means).sum(axis=1)).astype(int),
        monitors=[
            Monitor(
                residuals=len(w.nodes),
                smoothing=w.smoothing,
                settling=w.settling,
                offset=round(w.offset),
            )
            for w in watches
        ],
        alarm=Alarm(threshold=THRESHOLD),
    )
