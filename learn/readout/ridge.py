"""Ridge regression from accumulated moments, and rounding its weights to integers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from bitpond.model.base.spec import Floats, Ints, signed_range


@dataclass
class Moments:
    """Sums over rows of [features, targets], from which any ridge fit follows."""

    features: int
    count: float = 0
    sums: Any = 0.0
    products: Any = 0.0

    def add(self, features: Any, targets: Floats, weights: Floats | None = None) -> "Moments":
        """Take in more rows, each counting as one unless it has a weight."""
        both = np.hstack([features, targets], dtype=np.float64)
        weighted = both if weights is None else both * weights[:, None]
        self.count += len(both) if weights is None else weights.sum()
        self.sums, self.products = self.sums + weighted.sum(0), self.products + weighted.T @ both
        return self

    def scale(self, factor: float) -> None:
        """Change the weight of all rows so far."""
        self.count, self.sums, self.products = (
            factor * x for x in (self.count, self.sums, self.products)
        )

    def covariance(self) -> Floats:
        """That of the features and then the targets."""
        return self.products / self.count - np.outer(self.sums, self.sums) / self.count**2

    def __add__(self, other: "Moments") -> "Moments":
        sums, products = self.sums + other.sums, self.products + other.products
        return Moments(self.features, self.count + other.count, sums, products)


class Ridge:
    """The fit that minimises the mean squared error plus `penalty` times the squared weights.

    One factorisation gives the fit on every leading subset of the features. With a `prior`, it is
    the [feature, target] weights' distances from that which are squared.
    """

    def __init__(self, moments: Moments, penalty: float, prior: Floats | float = 0.0) -> None:
        n, means = moments.features, moments.sums / moments.count
        covariance = moments.covariance()
        self.feature_means, self.target_means = means[:n], means[n:]
        self._count, self._penalty = moments.count, penalty
        self._target_variances = np.diag(covariance)[n:]
        self.factor = cholesky(covariance[:n, :n] + penalty * np.eye(n), check_finite=False)
        self._gains = self._whitened(covariance[:n, n:] + penalty * prior)

    def _whitened(self, columns: Floats) -> Floats:
        return np.asarray(solve_triangular(self.factor, columns, trans="T", check_finite=False))

    def weights(self, target: int, size: int) -> Floats:
        """The weights of the first `size` features, with the others left out."""
        return np.asarray(solve_triangular(self.factor[:size, :size], self._gains[:size, target]))

    def predict(self, features: Any) -> Floats:
        """[row, target], from all the features."""
        weights = solve_triangular(self.factor, self._gains, check_finite=False)
        return (features - self.feature_means) @ weights + self.target_means

    def unexplained(self) -> Floats:
        """For each target, what the fit minimised: its mean squared error plus its penalty."""
        return self._target_variances - (self._gains**2).sum(axis=0)

    def errors_by_size(self, features: Any, targets: Floats) -> Floats:
        """[size - 1, target]: the mean squared error on other rows."""
        whitened, errors = self._whitened((features - self.feature_means).T), []
        for gains, wanted in zip(self._gains.T, (targets - self.target_means).T, strict=True):
            errors.append(np.mean(((whitened * gains[:, None]).cumsum(0) - wanted) ** 2, axis=1))
        return np.column_stack(errors)

    def expected_errors(self) -> Floats:
        """[size - 1, target]: the error to expect on new rows, by generalised cross-validation.

        It holds only for features that were not picked by looking at the targets.
        """
        inverse = self._whitened(np.eye(len(self.factor)))
        sizes = np.arange(1, len(inverse) + 1)
        freedom = 1 + sizes - self._penalty * (inverse**2).sum(axis=1).cumsum()
        norms = [((inverse * gains[:, None]).cumsum(0) ** 2).sum(axis=1) for gains in self._gains.T]
        errors = self._target_variances - (self._gains**2).cumsum(0)
        errors = np.maximum(errors - self._penalty * np.column_stack(norms), 1e-12)
        # Counting each degree of freedom 1.4 times curbs the method's known leaning to overfit.
        spare = 1 - 1.4 * freedom[:, None] / self._count
        return np.where(spare > 0, errors / np.maximum(spare, 1e-9) ** 2, np.inf)


def round_weights(weights: Floats, factor: Floats, bits: int) -> Ints:
    """Integers that give nearly the same outputs as real weights do.

    They are rounded one by one, and those still to come make up for each error as far as their
    features can stand in. `factor` is the upper Cholesky factor of the features' covariance.
    """
    low, high = signed_range(bits)
    rounded, errors = np.zeros(weights.shape, np.int64), np.zeros(weights.shape)
    for i in reversed(range(len(weights))):
        wanted = weights[i] - factor[i, i + 1 : len(weights)] @ errors[i + 1 :] / factor[i, i]
        rounded[i] = np.minimum(np.maximum(np.rint(wanted), low), high)
        errors[i] = rounded[i] - weights[i]
    return rounded
