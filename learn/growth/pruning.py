"""Removing the neurons that later ones have made redundant."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve

from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model.base.spec import Floats, Ints

from .candidates import PIPELINE_GAP


def prune(
    neurons: dict[str, Any], states: Ints, targets: Floats, penalty: float, nodes: int
) -> dict[str, Any]:
    """The `Reservoir` fields of some active neurons, cut down until there are `nodes` in all.

    One at a time, the neuron goes whose loss adds least to the readout's error.
    """
    total, sources = states.shape[1], neurons["sources"]
    first = total - len(sources)
    ridge = Ridge(Moments(total).add(states, targets), penalty)
    inverse = cho_solve((ridge.factor, False), np.eye(total))
    weights = np.column_stack([ridge.weights(m, total) for m in range(targets.shape[1])])
    weights /= np.sqrt(ridge.errors_by_size(states, targets)[-1] + 1e-9)
    readers = np.broadcast_to(np.arange(first, total)[:, None], sources.shape)
    alive = np.ones(total, bool)
    for _ in range(total - nodes):
        places, live = (
            alive.cumsum() - 1,
            alive[readers] & (sources != readers) & (sources >= first),
        )
        needed = ~alive | (np.arange(total) < first)
        needed[sources[live]] = True
        # An unlagged read must keep its distance, so nothing between its ends may go.
        tight = live & (neurons["lags"] == 0) & (places[readers] - places[sources] == PIPELINE_GAP)
        for source, reader in zip(sources[tight], readers[tight], strict=True):
            needed[source:reader] = True
        costs = (weights**2).sum(axis=1) / np.where(needed, 1, np.diag(inverse))
        victim = np.where(needed, np.inf, costs).argmin()
        shares = inverse[:, victim] / inverse[victim, victim]
        weights, inverse = (
            weights - np.outer(shares, weights[victim]),
            inverse - np.outer(shares, inverse[victim]),
        )
        alive[victim] = False
    kept = {name: values[alive[first:]] for name, values in neurons.items()}
    return kept | {"sources": (alive.cumsum() - 1)[kept["sources"]]}
