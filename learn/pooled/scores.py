"""A linear readout of pooled states: fitting it, judging it, and rounding it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.special import expit

from bitpond.learn.readout.ridge import round_weights
from bitpond.model.base.spec import Floats, Ints, signed_range

from .examples import Examples

PENALTIES = 10.0 ** np.arange(-7, 0, 0.5)
JITTER_PENALTIES = {0.1: 1.0, 0.003: 1.5}
"""Each with a handicap on its loss: similar training sequences flatter a weak penalty."""
SOFTNESS = 0.15


@dataclass(frozen=True)
class Scores:
    """[feature, target] `weights`, and the features' `moments` with their penalty added.

    `held_out` has the scores of the `judged` examples by fits that did not see them.
    """

    weights: Floats
    moments: Floats
    held_out: Floats
    judged: Ints
    loss: float

    def rounded(self, bits: int) -> tuple[Ints, float]:
        """Integer weights that fill a width, and what they were multiplied by."""
        scale = 0.95 * signed_range(bits)[1] / (np.abs(self.weights).max() or 1)
        return round_weights(self.weights * scale, cholesky(self.moments), bits), scale


def fit_scores(features: Floats, examples: Examples, jitter: Floats) -> Scores:
    """Ridge regression, with the penalties that do best when each example is left out in turn.

    `jitter` is the covariance of the states within a sequence. Penalising it favours directions
    that hold steady through a sequence, which many rows reveal where few labels cannot.
    """
    wanted, shares = examples.targets, examples.weights / examples.weights.sum()
    moments, segments = features.T * shares @ features, features.shape[1] // len(jitter)
    jitter, best = np.kron(np.eye(segments), jitter) / segments**2, None
    for share, handicap in JITTER_PENALTIES.items():
        covariance = moments + share * jitter
        variances, axes = np.linalg.eigh(covariance)
        rotated = features @ axes
        squares, gains = rotated**2 * shares[:, None], rotated.T * shares @ wanted
        for penalty in PENALTIES:
            shrink = 1 / (variances + penalty)
            misses = wanted - rotated @ (shrink[:, None] * gains)
            left_out = wanted - misses / np.maximum(1 - squares @ shrink, 1e-9)[:, None]
            loss = handicap * float(shares @ _losses(left_out, examples))
            if best is None or loss < best.loss:
                weights = axes @ (shrink[:, None] * gains)
                penalised = covariance + penalty * np.eye(len(axes))
                best = Scores(weights, penalised, left_out, np.arange(len(wanted)), loss)
    assert best
    return best


def within_covariance(sequences: list[Floats]) -> Floats:
    """The covariance of rows about their own sequence's mean, with a last, constant feature."""
    deviations = np.concatenate([sequence - sequence.mean(axis=0) for sequence in sequences])
    return np.pad(deviations.T @ deviations / len(deviations), (0, 1))


def _losses(scores: Floats, examples: Examples) -> Floats:
    """For classes, a smoothed error, which still tells fits apart when none makes an error."""
    wanted = examples.targets
    if not examples.classes:
        return np.asarray(np.mean((scores - wanted) ** 2, axis=1))
    margins = (scores * wanted).sum(1) - np.where(wanted, -np.inf, scores).max(1)
    return np.asarray(expit(-margins / (np.sqrt(np.mean(margins**2)) + 1e-12) / SOFTNESS))
