"""Moving every weight at once, by Levenberg-Marquardt with the readout solved at each trial."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from bitpond.model.base.spec import Floats

from .fit import Fit
from .network import Network
from .windows import SEEDS

MOST_VALUES = 1200
WEIGHT_PENALTY = 0.3
READOUT_PENALTY = 3.0
"""What a squared weight costs, in rows' worth of squared error. The readout's weights are measured
in the target's standard deviations."""
TRIALS = 7
SLACK = 0.05
"""A held-out loss that is better by less than this has won by luck."""
TRIFLE = 5.0
"""Steps end when several in a row gain less than this many rows' worth of squared error."""
QUIET = 1e-4


def free_values(network: Network) -> np.ndarray:
    """Which of the neurons' values may move: in a large network, only the latest neurons'."""
    n = network.neurons
    free = np.ones(n.values.shape, bool)
    free[n.rounded, :-2] = False
    free[:, 0] &= ~n.products
    free[:, 2:-2] &= ~n.products[:, None] | (n.weights[:, 2:] != 0)
    free[:, -1] = (n.leaks < 1) & ~n.rounded
    most = MOST_VALUES * min(1, 8 / len(network.readout)) ** 0.5  # each output has its Jacobian
    free[free.sum(axis=1)[::-1].cumsum()[::-1] > max(most, n.values.shape[-1])] = False
    return free


def curvature(fit: Fit, free: np.ndarray, frozen: bool = False) -> tuple[Floats, Floats]:
    """The Gauss-Newton matrix and the downhill slope of the mean log cost, by the free values.

    Unless the readout is `frozen`, what it can do by itself is projected out (variable projection).
    """
    fitted, residual = fit.data.fitted, fit.errors if frozen else fit.residual
    basis = np.zeros((0, len(fitted)), np.float32) if frozen else fit.features.basis
    scales = (1 / (fit.costs * fit.errors.size)).tolist()
    matrix, slope = np.zeros((free.sum(),) * 2), np.zeros(free.sum())
    shared = np.zeros((len(scales), len(basis), len(slope)))
    for start, end in fit.data.spans:
        rows = slice(*fitted.searchsorted([start, end]))
        for m, derivatives in enumerate(fit.jacobian(free, (start, end))):
            columns = derivatives.take(fitted[rows] - start, axis=1)
            matrix += scales[m] * (columns @ columns.T)
            slope += scales[m] * (columns @ residual[m, rows].astype(np.float32))
            shared[m] += basis[:, rows] @ columns.T
    matrix[np.diag_indices_from(matrix)] *= 1 + 1e-6  # covers the rounding of single precision
    for scale, part in zip(scales, shared, strict=True):
        matrix -= scale * (part.T @ part)
    return matrix, slope


def readout_penalty(fit: Fit) -> float:
    """The worse a fit is, and the fewer its rows, the less a large weight is trusted."""
    data = fit.data
    variances = data.targets[:, data.fitted].var(axis=1) + data.floor
    unexplained = np.minimum(np.mean(fit.errors**2, axis=1) / variances, 1)
    return READOUT_PENALTY * float(unexplained.min()) / len(data.fitted)


@dataclass
class Refiner:
    """Takes steps, and remembers how much damping they need.

    `caution` scales the penalties. If `frozen`, the readout stays as it is.
    """

    rng: np.random.Generator
    least_penalty: float = 0.0
    caution: float = 1.0
    frozen: bool = False
    damping: float = 1e-2

    def refine(self, fit: Fit, steps: int, patience: int = 10) -> Fit:
        """The last of some steps that is about the best on the held-out rows."""
        best, least, waited, slow = fit, fit.judged_loss, 0, 0
        for step in range(steps):
            if step % 5 == 0:
                penalty = max(self.caution * readout_penalty(fit), self.least_penalty)
                fit = replace(fit, penalty=penalty)
            if (moved := self._step(fit := self._redrawn(fit))) is None:
                break
            slow = (slow + 1) * (np.log(fit.costs / moved.costs).mean() * fit.errors.size < TRIFLE)
            fit, least, waited = moved, min(least, moved.judged_loss), waited + 1
            if fit.judged_loss <= least + SLACK:
                best, waited = fit, 0
            if waited == patience or slow == steps // 5 + 1:
                break
        return best

    def _redrawn(self, fit: Fit) -> Fit:
        """With new rounding noise, lest the weights learn one draw of it."""
        network = fit.network
        if (network.neurons.noise > QUIET).any():
            network = network.with_neurons(
                seeds=self.rng.integers(SEEDS, size=network.neurons.size)
            )
            return Fit.of(network, fit.data, fit.penalty) if network.closed else fit.moved(network)
        return fit if network.closed or "features" in vars(fit) else fit.moved(network)

    def _step(self, fit: Fit) -> Fit | None:
        network, free = fit.network, free_values(fit.network)
        decay = self.caution * WEIGHT_PENALTY / fit.errors.size
        decays = np.broadcast_to(decay * (np.arange(free.shape[1]) < free.shape[1] - 1), free.shape)

        def loss(fit: Fit) -> float:
            return float(np.log(fit.costs).mean() + (decays * fit.network.neurons.values**2).sum())

        try:
            matrix, slope = curvature(fit, free, self.frozen)
        except LinAlgError:  # a loop that runs away
            return None
        slope -= (decays * network.neurons.values)[free]
        for trial in range(TRIALS):
            try:
                damped = matrix + np.diag(decays[free] + self.damping)
                factor = cho_factor(damped.T, overwrite_a=True, check_finite=False)
                values, share = network.neurons.values.copy(), 0.5 ** max(trial - 1, 0)
                values[free] += share * cho_solve(factor, slope, check_finite=False)
                changed = network.with_values(values)
                moved = (
                    Fit.of(changed, fit.data, fit.penalty)
                    if self.frozen
                    else fit.moved(changed, share)
                )
                if loss(moved) < loss(fit):
                    self.damping = max(self.damping / (3 if trial else 5), 1e-5)
                    return moved
            except LinAlgError:
                pass
            self.damping *= 4
        self.damping = min(self.damping, 1e4)
        return None
