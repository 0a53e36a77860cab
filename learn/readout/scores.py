"""Fitting a classifier's class scores to pooled states."""

import numpy as np
from scipy.linalg import cholesky
from scipy.special import expit

from bitpond.model.base.spec import Floats, Ints, signed_range

from .ridge import round_weights

PENALTIES = 10.0 ** np.arange(-7, 0, 0.5)
JITTER_PENALTIES = {0.1: 1.0, 0.003: 1.5}
"""Each with a handicap on its loss: similar training sequences flatter a weak penalty."""
SOFTNESS = 0.15


class ScoreFit:
    """Ridge regression onto one-hot labels, with the penalties of least leave-one-out `loss`.

    `jitter` is the covariance of the states within a sequence. Penalising it favours directions
    that hold steady through a sequence, which many rows reveal where few labels cannot. The loss is
    a smoothed error rate, which still tells fits apart when none makes an error; `error` is the
    plain rate.
    """

    def __init__(self, features: Floats, labels: Ints, classes: int, jitter: Floats) -> None:
        wanted, count = np.eye(classes)[labels], len(features)
        moments, segments = features.T @ features / count, features.shape[1] // len(jitter)
        jitter = np.kron(np.eye(segments), jitter) / segments**2
        self.loss = np.inf
        for share, handicap in JITTER_PENALTIES.items():
            covariance = moments + share * jitter
            variances, axes = np.linalg.eigh(covariance)
            rotated = features @ axes
            squares, gains = rotated**2 / count, rotated.T @ wanted / count
            for penalty in PENALTIES:
                shrink = 1 / (variances + penalty)
                misses = wanted - rotated @ (shrink[:, None] * gains)
                left_out = wanted - misses / np.maximum(1 - squares @ shrink, 1e-9)[:, None]
                margins = (left_out * wanted).sum(1) - np.where(wanted, -np.inf, left_out).max(1)
                margins /= np.sqrt(np.mean(margins**2)) + 1e-12
                if (loss := handicap * float(expit(-margins / SOFTNESS).mean())) < self.loss:
                    self.loss, self.weights = loss, axes @ (shrink[:, None] * gains)
                    self.error, self._regularised = (
                        float(np.mean(margins <= 0)),
                        (covariance, penalty),
                    )

    def integer_weights(self, bits: int) -> Ints:
        """[feature, class], scaled to fill a width. Only differences between classes count."""
        weights = self.weights - (self.weights.max(axis=1) + self.weights.min(axis=1))[:, None] / 2
        scale = 0.95 * signed_range(bits)[1] / (np.abs(weights).max() or 1)
        covariance, penalty = self._regularised
        return round_weights(
            weights * scale, cholesky(covariance + penalty * np.eye(len(weights))), bits
        )


def within_covariance(sequences: list[Floats]) -> Floats:
    """The covariance of rows about their own sequence's mean, with a last, constant feature."""
    deviations = np.concatenate([sequence - sequence.mean(axis=0) for sequence in sequences])
    return np.pad(deviations.T @ deviations / len(deviations), (0, 1))
