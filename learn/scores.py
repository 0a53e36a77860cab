"""Fitting a classifier's class scores to pooled states."""

import numpy as np
from scipy.linalg import cholesky
from scipy.special import expit

from bitpond.model.spec import Floats, Ints, signed_range

from .ridge import round_weights

PENALTIES = 10.0 ** np.arange(-5.5, 0, 0.5)
SOFTNESS = 0.08


class ScoreFit:
    """Ridge regression onto one-hot labels, with the penalty of least leave-one-out `loss`.

    The loss is a smoothed error rate, which still tells fits apart when none makes an error.
    """

    def __init__(self, features: Floats, labels: Ints, classes: int) -> None:
        wanted = np.eye(classes)[labels]
        self._covariance = features.T @ features / len(features)
        variances, axes = np.linalg.eigh(self._covariance)
        rotated = features @ axes
        squares, gains = rotated**2 / len(features), rotated.T @ wanted / len(features)
        losses = []
        for penalty in PENALTIES:
            shrink = 1 / (variances + penalty)
            misses = wanted - rotated @ (shrink[:, None] * gains)
            left_out = wanted - misses / np.maximum(1 - squares @ shrink, 1e-9)[:, None]
            margins = (left_out * wanted).sum(1) - np.where(wanted, -np.inf, left_out).max(1)
            losses.append(float(expit(-margins / SOFTNESS).mean()))
        self.loss, self.penalty = min(losses), float(PENALTIES[np.argmin(losses)])
        self.weights = axes @ (gains / (variances + self.penalty)[:, None])

    def integer_weights(self, bits: int) -> Ints:
        """[feature, class], scaled to fill a width. Only their differences between classes count."""
        weights = self.weights - (self.weights.max(axis=1) + self.weights.min(axis=1))[:, None] / 2
        scale = 0.95 * signed_range(bits)[1] / (np.abs(weights).max() or 1)
        factor = cholesky(self._covariance + self.penalty * np.eye(len(weights)))
        return round_weights(weights * scale, factor, bits)
