"""Training a labeller: a reservoir grown on windows of a stream, then a readout for every row."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from bitpond.learn.pooled.decisions import rejecting, temperature, with_strangers
from bitpond.learn.pooled.examples import Examples
from bitpond.learn.pooled.features import joined
from bitpond.learn.pooled.imitation import FLOOR
from bitpond.learn.pooled.scores import Scores
from bitpond.learn.pooled.streams import UNLABELLED, Streams
from bitpond.learn.settings import PooledSettings, Progress
from bitpond.model import Labeller, Mark
from bitpond.model.base.spec import Flags, Floats, Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.core.labeller import MAX_SMOOTHING_BITS
from bitpond.model.core.pooled_kernel import favour_last, smoothed
from bitpond.model.stages.spec import NONE, STEP_FEATURE

from .classifier import PooledFit, class_weights, fit_pooled

WINDOWS, MOST_ROWS, JUDGED_ROWS = 1500, 200_000, 12_000
WINDOW_SHARE, WINDOW_ROWS = 1 / 8, (4, 256)
"""A window's length, as a share of the rows for which a label usually lasts, and its limits."""
FOLDS, MARGINS = 5, (0.1, 0.17, 0.25, 0.35)
PENALTY, FEW_ROWS = 0.3, 4000
"""The neurons have seen the held-out rows, which flatters a weak penalty: rows must earn it."""
FLICKER_COST = 0.05
"""A needless change of answer is as bad as this share of a label's rows being wrong."""


@dataclass(frozen=True)
class _Trial:
    loss: float
    bits: int
    margin: float
    scores: Scores


def fit_labeller(
    streams: Streams,
    settings: PooledSettings,
    every: int,
    rng: np.random.Generator,
    progress: Progress,
) -> PooledFit:
    """All of a labeller that lies between its input words and its decisions."""
    lasting, classes = streams.usual_run(), len(streams.weights)
    window = int(np.clip(WINDOW_SHARE * lasting, *WINDOW_ROWS))
    examples = streams.windows(WINDOWS, window, rng)
    streams = streams.excerpt(MOST_ROWS, 16 * window)
    if settings.reject:
        count, examples = len(examples), with_strangers(examples, rng)
        streams = streams.with_class(np.concatenate(examples.sequences[count:]))
    reservoir, _ = fit_pooled(examples, settings, rng, lambda share: progress(0.8 * share))

    rows, marks = joined(streams.sequences)
    states, labels = reservoir_states(reservoir, rows, marks), np.concatenate(streams.labels)
    judged = np.zeros(len(rows), bool)
    known = np.flatnonzero(labels != UNLABELLED)
    judged[known[:: -(-len(known) // JUDGED_ROWS)]] = True
    ends, labels = marks & Mark.END_SEQUENCE != 0, labels[judged]
    folds = streams.stretches(window)[judged] % FOLDS
    seen = Examples([], np.eye(len(streams.weights))[labels], streams.weights[labels], folds)
    last = np.diff((ends.cumsum() - ends)[judged], append=-1) != 0
    flicker = FLICKER_COST * lasting / len(known)
    penalties = sorted({PENALTY, PENALTY * min(1, FEW_ROWS / len(known))})
    trials: list[_Trial] = []
    widest = min(window.bit_length() + 1, MAX_SMOOTHING_BITS)
    for bits in range(max(widest - 4, 0), widest + 1):
        sums = smoothed(states, bits, judged, ends, np.zeros(reservoir.nodes + 1, np.int32))
        for scores, margin in product(
            _fits(sums / (STEP_FEATURE << bits), seen, penalties), MARGINS
        ):
            trials.append(_judged(scores, margin, bits, seen, last, flicker))
    best = min(trials, key=lambda trial: trial.loss)
    scores = best.scores
    if settings.reject:
        scores = rejecting(scores, seen, settings.reject, reservoir.nodes)
    weights, bits, scale = class_weights(reservoir, scores)
    core = Labeller(
        reservoir=reservoir,
        weights=weights,
        weight_bits=bits,
        smoothing_bits=best.bits,
        margin=round(best.margin * scale * (STEP_FEATURE << best.bits)),
        every=every,
    )
    error = np.mean((scores.held_out.argmax(axis=1) != labels)[labels < classes])
    heat = temperature(scores.held_out, seen.targets, seen.weights)
    return PooledFit(core, float(error), heat * scale * STEP_FEATURE)


def _fits(features: Floats, rows: Examples, penalties: list[float]) -> list[Scores]:
    """Ridge regression at each penalty, with the scores that each group gets from the others."""
    weighted, spreads = features.T * (rows.weights / rows.weights.sum()), features.std(axis=0)
    sizes = np.r_[(spreads[:-1] + FLOOR * spreads.mean()) ** 2, 0]
    folds = [rows.groups == group for group in np.unique(rows.groups)]
    parts = [(weighted[:, f] @ features[f], weighted[:, f] @ rows.targets[f]) for f in folds]
    moments, overlaps, fits = sum(a for a, _ in parts), sum(b for _, b in parts), []
    for penalty in penalties:
        penalised, held_out = (
            moments + np.diag(penalty * sizes + 1e-9),
            np.zeros(rows.targets.shape),
        )
        for fold, (own, wanted) in zip(folds, parts, strict=True):
            held_out[fold] = features[fold] @ np.linalg.solve(penalised - own, overlaps - wanted)
        weights = np.linalg.solve(penalised, overlaps)
        fits.append(Scores(weights, penalised, held_out, np.arange(len(features)), 0))
    return fits


def _judged(
    scores: Scores, margin: float, bits: int, rows: Examples, last: Flags, flicker: float
) -> _Trial:
    """Held-out scores with hysteresis, and the cost of their errors and needless changes."""
    held_out, labels = scores.held_out.copy(), rows.targets.argmax(axis=1)
    favour_last(held_out, margin, last, NONE)
    named = held_out.argmax(axis=1)
    error = np.average(named != labels, weights=rows.weights)
    needless = max(_changes(named) - _changes(labels), 0)
    return _Trial(error + flicker * needless, bits, margin, replace(scores, held_out=held_out))


def _changes(labels: Ints) -> int:
    return int(np.count_nonzero(np.diff(labels)))
