"""Removing the neurons that others have made redundant."""

import numpy as np
from scipy.linalg import cho_solve

from .fit import Fit
from .network import Network


def prune(fit: Fit, most: int, worth: float = 0.0) -> Network:
    """The network cut down to `most` neurons, and on while one adds less than `worth` to the loss.

    One at a time, the neuron goes that no other reads and that the readout misses least.
    """
    network, factor = fit.network, fit.features.factor
    first, sources = network.first, np.where(network.loops, 0, network.neurons.sources)
    inverse = cho_solve((factor, False), np.eye(len(factor)), check_finite=False)[first:, first:]
    weights = network.readout.T[first:] / np.sqrt(fit.costs * fit.errors.size)
    alive = np.ones(network.neurons.size, bool)
    while alive.any():
        needed = ~alive | np.isin(np.arange(first, network.nodes), sources[alive])
        costs = (weights**2).sum(axis=1) / np.where(needed, 1, np.diag(inverse))
        victim = np.where(needed, np.inf, costs).argmin()
        if alive.sum() <= most and costs[victim] >= worth:
            break
        shares = inverse[:, victim] / inverse[victim, victim]
        weights = weights - np.outer(shares, weights[victim])
        inverse = inverse - np.outer(shares, inverse[victim])
        alive[victim] = False
    return network.keeping(np.flatnonzero(alive))
