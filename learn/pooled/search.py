"""Searching among random reservoirs, or delay loops, for the one whose pooled states do best."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from bitpond.learn.delay.loop import random_loop
from bitpond.learn.network.echo_state import echo_state_network
from bitpond.learn.settings import SEARCH_NEURONS, LoopSettings, PooledSettings, Progress, Wiring
from bitpond.model.core.reservoir_core import AnyReservoir

from .examples import Examples
from .features import joined, pooled_means, state_jitter
from .scores import Scores, fit_scores

SEARCH_SEQUENCES, SEARCH_STEPS = 1000, 100_000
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


def search(
    examples: Examples,
    settings: PooledSettings,
    segment_counts: list[int],
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[AnyReservoir, Scores]:
    """The best of some settings and numbers of segments, with each example left out in turn."""
    words, longest = np.concatenate(examples.sequences), int(examples.lengths.max())
    s, channels, spread = settings.reservoir, words.shape[1], np.maximum(words.std(0) / 2**15, 0.05)
    few = examples.take(examples.sample(SEARCH_SEQUENCES, SEARCH_STEPS, rng))
    sample = few.sequences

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

    trials, tried = _trials(settings, channels), []
    for number, trial in enumerate(trials, 1):
        reservoir = build(trial, min(s.neurons, SEARCH_NEURONS))
        jitter = state_jitter(reservoir, sample)
        for segments in segment_counts:
            loss = fit_scores(pooled_means(reservoir, few, segments), few, jitter).loss
            tried.append((loss + SEGMENT_COST * segments, segments, trial, reservoir))
        progress(number / (len(trials) + 1))
    _, segments, trial, reservoir = min(tried, key=lambda entry: entry[0])
    if s.neurons > SEARCH_NEURONS:
        reservoir = build(trial, s.neurons)
    means = pooled_means(reservoir, examples, segments)
    return reservoir, fit_scores(means, examples, state_jitter(reservoir, sample))


def _trials(settings: PooledSettings, channels: int) -> list[dict[str, Any]]:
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
