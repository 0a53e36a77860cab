"""Training a classifier: the best of some reservoirs and segments, and its class weights."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from bitpond.learn.delay.loop import random_loop
from bitpond.learn.network.echo_state import echo_state_network
from bitpond.learn.readout.scores import ScoreFit
from bitpond.learn.settings import (
    SEARCH_NEURONS,
    ClassifierSettings,
    LoopSettings,
    Progress,
    Wiring,
)
from bitpond.learn.stages.pooling import joined, pooled_means, state_jitter
from bitpond.model import Classifier, DelayClassifier, DelayLoop
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.core.classifier import MAX_STEP_BITS
from bitpond.model.core.reservoir_core import AnyReservoir

WEIGHT_BUDGET = 40 << 10
"""Bits of class weights that leave room for the rest of a design in a small FPGA."""
SEARCH_SEQUENCES, SEARCH_STEPS = 1000, 100_000
SMALL_NEURONS = 256
QUICK_FEATURES, MAX_FEATURES = 4096, 16_384
DSP_BITS, LENGTH_MARGIN = 16, 4
NETWORK_TRIALS: dict[str, list[Any]] = {
    "input_scaling": [0.2, 0.35, 0.7, 1.4],
    "leak": [0.3, 1.0],
    "activation": ["tanh", "sine"],
}
DELAY_LINE_TRIALS: dict[str, list[Any]] = NETWORK_TRIALS | {"leak": [1.0], "activation": ["sine"]}
FEW_CHANNELS, DELAY_LINE = 4, 12
"""So few channels are often a raw waveform, whose class shows only in products of its samples."""
AS_GIVEN: dict[str, list[Any]] = {"input_scaling": [1.0], "leak": [1.0], "activation": ["tanh"]}
LOOP_TRIALS: dict[str, list[Any]] = {"input_scaling": [0.2, 0.3, 0.45, 0.7], "local": [False, True]}
SEGMENT_COST = 0.0005
"""The loss that a segment must save: it takes RAM, and needs the length known ahead."""


def fit_classifier(
    rows: list[Ints],
    labels: Ints,
    settings: ClassifierSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Classifier, float]:
    """A core for sequences of words, and its error rate with each left out in turn."""
    words, longest, s = np.concatenate(rows), max(map(len, rows)), settings.reservoir
    channels, counts = words.shape[1], _segment_counts(settings, words.shape[1], labels.max() + 1)
    check_range("a sequence's length", longest, 1, min(counts) << MAX_STEP_BITS)
    picks = rng.permutation(len(rows))[:SEARCH_SEQUENCES]
    picks = picks[: max(50, np.cumsum([len(rows[n]) for n in picks]).searchsorted(SEARCH_STEPS))]
    sample, spread = [rows[n] for n in picks], np.maximum(words.std(axis=0) / 2**15, 0.05)

    def build(trial: dict[str, Any], neurons: int) -> AnyReservoir:
        if isinstance(s, LoopSettings):
            loop = replace(s, neurons=neurons, input_scaling=trial["input_scaling"])
            return random_loop(loop, words, rng, trial["local"], longest)
        depth, scaling = trial["depth"], np.minimum(trial["input_scaling"] / spread, 5)
        neuron = {"leak": trial["leak"], "activation": trial["activation"]}
        wiring = replace(s.wiring or Wiring(), input_scaling=scaling, **neuron)
        network = replace(s, neurons=min(neurons + channels * depth, s.neurons), wiring=wiring)
        synapses = max(1, min(channels * (depth + 1), s.fan_in - 1))
        return echo_state_network(network, *joined(sample), depth, rng, synapses)

    def fitted(r: AnyReservoir, segments: int, jitter: Floats, picks: Ints) -> ScoreFit:
        features = pooled_means(r, [rows[n] for n in picks], segments)
        return ScoreFit(features, labels[picks], labels.max() + 1, jitter)

    trials, tried = _trials(settings, channels), []
    for number, trial in enumerate(trials, 1):
        reservoir = build(trial, min(s.neurons, SEARCH_NEURONS))
        jitter = state_jitter(reservoir, sample)
        for segments in counts:
            loss = fitted(reservoir, segments, jitter, picks).loss + SEGMENT_COST * segments
            tried.append((loss, segments, trial, reservoir))
        progress(number / (len(trials) + 1))
    _, segments, trial, reservoir = min(tried, key=lambda entry: entry[0])
    if s.neurons > SEARCH_NEURONS:
        reservoir = build(trial, s.neurons)
    fit = fitted(reservoir, segments, state_jitter(reservoir, sample), np.arange(len(rows)))
    return _core(reservoir, fit, segments, longest), fit.error


def _segment_counts(settings: ClassifierSettings, channels: int, classes: int) -> list[int]:
    """A small design gets only as many segments as keep it small."""
    s = settings.reservoir
    nodes = s.neurons + 1 + channels * (not isinstance(s, LoopSettings))
    if settings.segments:
        check_range("nodes times segments", nodes * settings.segments, 1, MAX_FEATURES)
        return [settings.segments]
    small = s.neurons <= SMALL_NEURONS
    most = WEIGHT_BUDGET // (8 * nodes * classes) if small else QUICK_FEATURES // nodes
    return [n for n in (1, 2, 3) if n <= max(most, 1)]


def _trials(settings: ClassifierSettings, channels: int) -> list[dict[str, Any]]:
    """The combinations of some usual values, for the settings that were left open."""

    def combinations(usual: dict[str, list[Any]], given: dict[str, Any]) -> list[dict[str, Any]]:
        fixed = {n: [given[n]] for n in usual if n in given and n not in settings.searched}
        return [dict(zip(usual, v, strict=True)) for v in product(*(usual | fixed).values())]

    s = settings.reservoir
    if isinstance(s, LoopSettings):
        return combinations(LOOP_TRIALS, vars(s))
    wiring = s.wiring or Wiring()
    usual = AS_GIVEN if wiring.matrices else NETWORK_TRIALS
    trials = combinations(usual | {"depth": [s.depth(channels)]}, vars(wiring))
    line = min(DELAY_LINE, s.neurons // (4 * channels))
    if line and s.embedding is None and not wiring.matrices and channels <= FEW_CHANNELS:
        trials += combinations(DELAY_LINE_TRIALS | {"depth": [line]}, vars(wiring))
    return trials


def _core(reservoir: AnyReservoir, fit: ScoreFit, segments: int, longest: int) -> Classifier:
    most = 12 if isinstance(reservoir, DelayLoop) else 16  # a loop's weights may be made of logic
    bits = int(np.clip(WEIGHT_BUDGET // fit.weights.size // 4 * 4, 8, most))
    weights = (
        fit.integer_weights(bits).reshape(segments, reservoir.nodes + 1, -1).transpose(0, 2, 1)
    )
    if not isinstance(reservoir, DelayLoop):
        return Classifier(reservoir=reservoir, weights=weights, weight_bits=bits)
    # Every node has a sum of its own in the fastest builds, so sums are no wider than is useful.
    step_bits = max(DSP_BITS - reservoir.width, (LENGTH_MARGIN * longest // segments).bit_length())
    return DelayClassifier(
        reservoir=reservoir,
        weights=weights,
        weight_bits=bits,
        step_bits=min(step_bits, MAX_STEP_BITS),
    )
