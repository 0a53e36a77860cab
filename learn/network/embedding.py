"""Which past samples a design needs: how many in delay neurons, and which from far back."""

from typing import Any

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from bitpond.learn.readout.fit import filter_errors
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.learn.training_set import TrainingSet, sequence_ages
from bitpond.model import Fixed
from bitpond.model.base.spec import Floats
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.spec import MAX_LAG

from .wiring import delay_reservoir

USUAL_DEPTH = 19
MOST_DELAYS = 400
FAR_LAGS, FAR_ROWS, FAR_SIGNALS = 6, 40_000, 16
SIGNIFICANCE = 6.0


def usual_depth(channels: int, neurons: int) -> int:
    """Up to 19 delay neurons in all. Few delays leave a grown network less to overfit."""
    return min(USUAL_DEPTH, neurons // 4) // channels


def filter_depth(training: TrainingSet, neurons: int) -> tuple[int, float]:
    """The depth that a linear filter wants, as for a long season, and its mean log error there."""
    channels, scored = training.rows.shape[1], training.scored
    usual = usual_depth(channels, neurons)
    deepest = min(neurons // 2, int(scored.sum()) // 10, MOST_DELAYS) // channels
    if deepest <= usual:
        return usual, np.inf
    line = delay_reservoir(Fixed(), channels, deepest)
    states = reservoir_states(line, training.rows, training.marks)
    moments = Moments(line.nodes).add(states[scored], training.targets[scored])
    errors = filter_errors(moments, line.nodes).min(axis=0)[channels - 1 :: channels]
    depths, losses = np.arange(usual, deepest + 1), np.log(errors[usual:]).mean(axis=1)
    # A step must pay for its neurons: little up to the usual depth, and more beyond it.
    costs = 0.002 * depths + 0.004 * channels * np.maximum(depths - USUAL_DEPTH, 0)
    best = (losses + costs).argmin()
    return int(depths[best]), float(losses[best])


def far_lags(training: TrainingSet, nearest: int, words: int) -> tuple[tuple[int, int], ...]:
    """The (input, lag) pairs, from `nearest` on, that seem to explain what recent inputs do not.

    An input's news is matched with a filter's errors, and its size with theirs, which finds the
    factors of products too. The inputs' longest lags add up to at most `words`.
    """
    rows, targets = (
        training.rows[-FAR_ROWS:, :FAR_SIGNALS],
        training.targets[-FAR_ROWS:, :FAR_SIGNALS],
    )
    marks, used = training.marks[-FAR_ROWS:], (training.scored & ~training.held_out)[-FAR_ROWS:]
    inputs, farthest = (
        rows.shape[1],
        min(MAX_LAG, int(sequence_ages(marks)[used].max(initial=0)) // 2),
    )
    if farthest <= nearest or used.sum() < 200:
        return ()
    line = delay_reservoir(Fixed(), inputs, max(USUAL_DEPTH // inputs, 1))
    states = reservoir_states(line, rows, marks)

    def spectra(features: Any, wanted: Any) -> Floats:
        moments = Moments(features.shape[1]).add(features[used], wanted[used])
        errors = (wanted - Ridge(moments, 1.0).predict(features))[used]
        both = np.array([errors, np.abs(errors) - np.abs(errors).mean(axis=0)])
        placed = np.zeros((2, len(used), wanted.shape[1]))
        placed[:, used] = both / (both.std(axis=1, keepdims=True) + 1e-9)
        return np.asarray(rfft(placed, next_fast_len(len(used) + farthest, real=True), axis=1))

    errors, news = spectra(states, targets), spectra(states[:, inputs:], rows)
    size = next_fast_len(len(used) + farthest, real=True)
    matches = [irfft(errors * news[..., [c]].conj(), size, axis=1) for c in range(inputs)]
    scores = np.array([np.abs(match[:, : farthest + 1]).max(axis=(0, 2)) for match in matches])
    scores[:, :nearest] = 0
    found, longest = [], np.zeros(inputs, int)
    for c, lag in zip(
        *np.unravel_index(np.argsort(-scores, axis=None)[:FAR_LAGS], scores.shape), strict=True
    ):
        fits = longest.sum() - longest[c] + lag <= words
        # A smooth or chaotic series matches at many lags, so a peak must stand out from its own.
        around = np.quantile(scores[c, max(nearest, lag - 50) : lag + 50], 0.8)
        least = max(SIGNIFICANCE * used.sum() ** 0.5, 3 * around, scores.max() / 4)
        if fits and scores[c, lag] > least:
            found.append((int(c), int(lag)))
            longest[c] = max(longest[c], lag)
    return tuple(found)
