"""A spotter's classifier: neurons that compare nearby bands and frames, and a softmax readout."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bitpond.learn.core.classifier import fit_pooled
from bitpond.learn.pooled.candidates import PROBES, shares_of, thresholds
from bitpond.learn.pooled.examples import Examples
from bitpond.learn.pooled.features import pooled_means
from bitpond.learn.pooled.imitation import picked, standardised
from bitpond.learn.pooled.neurons import FAN_IN, STEP_SLOPE, Signals
from bitpond.learn.pooled.scores import Scores
from bitpond.learn.settings import NetworkSettings, PooledSettings, Progress
from bitpond.model import Reservoir
from bitpond.model.base.spec import Floats
from bitpond.model.core.reservoir_core import AnyReservoir

CANDIDATES, MOST_CANDIDATES, JUDGES = 50, 10_000, 3000
"""How many neurons are drawn for each that is wanted, and on how many examples they are picked."""
SCOUTS = 60
"""The neurons of a first classifier, which shows the examples that are hard."""
REACHES, HISTORY_BITS = (8, 16), 4096
"""How far back neurons may read. Within that, a copy of the history takes one iCE40 block RAM."""
BAND_SPREADS = (1 / 16, 1 / 8, 1 / 4)
"""How far apart a neuron's bands may lie, as shares of all of them."""
TIMED, BALANCED = 0.6, 0.8
"""The shares of candidates that read several frames, and whose weights add up to 0."""
SHARPEST = 4
"""The greatest deviation of a drive, where the ramp goes from -1 to 1. The least is 1."""
PENALTY, FLOOR = 2.0, 0.02
CAUTION = 1.0
"""Added to the log-odds of "no word": most that a microphone hears in a day is none."""


def fit_words(
    examples: Examples, settings: PooledSettings, rng: np.random.Generator, progress: Progress
) -> tuple[AnyReservoir, Scores]:
    """A reservoir and its real-valued readout, for frames of levels. The last class is no word."""
    s, few = settings.reservoir, examples.take(rng.permutation(len(examples))[:JUDGES])
    reservoir: AnyReservoir
    if isinstance(s, NetworkSettings) and not s.wiring:
        segments = settings.segments or 1
        if len(examples) > JUDGES:
            scouts = _grown(few, replace(s, neurons=SCOUTS), segments, rng)
            few = _hardest(pooled_means(scouts, examples, segments), examples, segments)
        reservoir = _grown(few, s, segments, rng)
    else:
        reservoir, scores = fit_pooled(few, settings, rng, lambda share: progress(share / 2))
        segments = len(scores.weights) // (reservoir.nodes + 1)
    progress(0.5)
    return reservoir, _softmax(pooled_means(reservoir, examples, segments), examples, segments)


def _grown(
    examples: Examples, settings: NetworkSettings, segments: int, rng: np.random.Generator
) -> Reservoir:
    """The best of many. The first synapse reads the present, which spares a copy of the history."""
    rows, lengths, wanted = np.concatenate(examples.sequences), examples.lengths, settings.neurons
    starts, bands = lengths.cumsum() - lengths, rows.shape[1]
    cuts = starts[:, None] - (-lengths[:, None] * np.arange(segments + 1) // segments)
    signals = Signals(rows.astype(np.int16), starts, cuts)
    count = max(min(CANDIDATES * wanted, MOST_CANDIDATES), 2 * wanted)

    shape, each = (count, FAN_IN), (count, 1)
    offsets = np.rint(rng.normal(size=shape) * rng.choice(BAND_SPREADS, each) * bands)
    sources = (rng.integers(0, bands, each) + offsets).clip(0, bands - 1).astype(int)
    reach = np.clip(HISTORY_BITS // settings.arithmetic.operand_bits // bands + 1, *REACHES)
    lags = np.sort(rng.integers(0, reach + 1, shape)) * (rng.random(each) < TIMED)
    lags -= lags[:, :1]
    weights = rng.normal(size=shape)
    weights -= weights.mean(axis=1, keepdims=True) * (rng.random(each) < BALANCED)
    weights = shares_of(weights, settings.arithmetic)
    seen = signals.seen(sources, lags, rng.integers(0, len(examples), (count, PROBES)), rng)
    means = np.sort(np.einsum("npk,nk->np", seen, weights))
    levels = means[np.arange(count), rng.integers(PROBES // 20, PROBES - PROBES // 20, count)]
    gains = SHARPEST ** rng.random(count) / (STEP_SLOPE * means.std(1) + 1e-4)
    neurons = thresholds(sources, lags, weights, gains, levels)

    features = standardised(signals.means(neurons))
    kept = picked(features, examples.targets, examples.weights, 0, wanted)
    return neurons[kept].reservoir(settings.arithmetic, bands)


def _hardest(means: Floats, examples: Examples, segments: int) -> Examples:
    """Those whose own class leads by least."""
    scores, own = means @ _softmax(means, examples, segments).weights, examples.targets == 1
    leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    return examples.take(np.argsort(leads)[:JUDGES])


def _softmax(means: Floats, examples: Examples, segments: int) -> Scores:
    centre, spread = means.mean(axis=0), means.std(axis=0) + FLOOR
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = LogisticRegression(C=1 / PENALTY, max_iter=150).fit(
            (means - centre) / spread, examples.targets.argmax(axis=1), examples.weights
        )
    weights, biases = fit.coef_.T / spread[:, None], fit.intercept_
    biases[-1] += CAUTION
    nodes = len(weights) // segments
    weights[nodes - 1 :: nodes] += biases - centre @ weights  # the steps' constants add up to 1
    moments = means.T @ means / len(means) + 1e-4 * np.eye(len(weights))
    return Scores(weights, moments, np.zeros((0, len(biases))), np.zeros(0, int), np.nan)
