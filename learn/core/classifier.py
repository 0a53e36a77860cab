"""Training a classifier: a reservoir for the labels, and its class weights."""

from dataclasses import dataclass, replace

import numpy as np

from bitpond.learn.pooled.decisions import rejecting, temperature, with_strangers
from bitpond.learn.pooled.examples import Examples
from bitpond.learn.pooled.grow import grow
from bitpond.learn.pooled.scores import Scores
from bitpond.learn.pooled.search import search
from bitpond.learn.settings import LoopSettings, NetworkSettings, PooledSettings, Progress
from bitpond.model import Classifier, DelayLoop, Labeller, Reservoir
from bitpond.model.base.spec import Ints, check_range
from bitpond.model.core.pooled import MAX_STEP_BITS
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.stages.spec import STEP_FEATURE

WEIGHT_BUDGET = 40 << 10
"""Bits of class weights that leave room for the rest of a design in a small FPGA."""
HISTORY_COST = 12 << 10
"""A grown network's long lags take as much block RAM as so many of those bits."""
SMALL_NEURONS = 256
QUICK_FEATURES, MAX_FEATURES = 4096, 16_384
DSP_BITS, LENGTH_MARGIN = 16, 4


@dataclass(frozen=True)
class PooledFit:
    """A core, its error rate on held-out examples, and its scores' `temperature` for each row."""

    core: Classifier | Labeller
    error: float
    temperature: float


def fit_classifier(
    examples: Examples, settings: PooledSettings, rng: np.random.Generator, progress: Progress
) -> PooledFit:
    """All of a classifier that lies between its input words and its decision."""
    classes = examples.targets.shape[1]
    if settings.reject:
        examples = with_strangers(examples, rng)
    reservoir, scores = fit_pooled(examples, settings, rng, progress)
    if settings.reject:
        scores = rejecting(scores, examples, settings.reject, reservoir.nodes)
    weights, bits, scale = class_weights(reservoir, scores)
    step_bits = MAX_STEP_BITS
    if isinstance(reservoir, DelayLoop):
        # Every node has a sum of its own in the fastest builds, so no wider than is useful.
        needed = LENGTH_MARGIN * int(examples.lengths.max()) // len(weights)
        step_bits = min(max(DSP_BITS - reservoir.width, needed.bit_length()), step_bits)
    core = Classifier(reservoir=reservoir, weights=weights, weight_bits=bits, step_bits=step_bits)
    judged = examples.take(scores.judged)
    labels, heat = (
        judged.targets.argmax(axis=1),
        temperature(scores.held_out, judged.targets, judged.weights),
    )
    error = np.mean((scores.held_out.argmax(axis=1) != labels)[labels < classes])
    return PooledFit(core, float(error), heat * scale * STEP_FEATURE)


def fit_pooled(
    examples: Examples, settings: PooledSettings, rng: np.random.Generator, progress: Progress
) -> tuple[AnyReservoir, Scores]:
    """A reservoir, grown or else the best of some random ones, and its real-valued readout."""
    counts = _segment_counts(settings, examples.sequences[0].shape[1], examples.targets.shape[1])
    check_range("a sequence's length", examples.lengths.max(), 1, min(counts) << MAX_STEP_BITS)
    if isinstance(settings.reservoir, NetworkSettings) and not settings.reservoir.wiring:
        return grow(examples, settings.reservoir, counts[:2], rng, progress)
    return search(examples, settings, counts, rng, progress)


def class_weights(reservoir: AnyReservoir, scores: Scores) -> tuple[Ints, int, float]:
    """[segment, class, node] integers, their width, and what they were multiplied by."""
    looped = isinstance(reservoir, DelayLoop)  # a loop's weights may be made of logic
    budget = WEIGHT_BUDGET - HISTORY_COST * (
        isinstance(reservoir, Reservoir) and reservoir.lags.max() > 1
    )
    bits = int(np.clip(budget // scores.weights.size // 4 * 4, 8, 12 if looped else 16))
    # Only differences between classes count.
    middles = (scores.weights.max(axis=1) + scores.weights.min(axis=1))[:, None] / 2
    weights, scale = replace(scores, weights=scores.weights - middles).rounded(bits)
    return (
        weights.reshape(-1, reservoir.nodes + 1, weights.shape[1]).transpose(0, 2, 1),
        bits,
        scale,
    )


def _segment_counts(settings: PooledSettings, channels: int, classes: int) -> list[int]:
    """A small design gets only as many segments as keep it small."""
    s = settings.reservoir
    nodes = s.neurons + 1 + channels * (not isinstance(s, LoopSettings))
    if settings.segments:
        check_range("nodes times segments", nodes * settings.segments, 1, MAX_FEATURES)
        return [settings.segments]
    small = s.neurons <= SMALL_NEURONS
    most = WEIGHT_BUDGET // (8 * nodes * classes) if small else QUICK_FEATURES // nodes
    return [n for n in (1, 2, 3) if n <= max(most, 1)]
