"""Orthogonal least squares: picking the candidates that most reduce a readout's error."""

from itertools import pairwise

import numpy as np

from bitpond.model.base.spec import Ints

from .fit import Fit
from .network import Network, Neurons, Reals

STRETCHES = 30
FINALISTS = 40
CAUTION = 3.0
"""A newcomer's weight bears this many times the readout's penalty, as it was picked from many."""


def select(fit: Fit, candidates: Neurons, count: int) -> Network:
    """The network with the best `count` of some candidates added."""
    features, basis = fit.trial(candidates), fit.features.basis
    novel = features - (features @ basis.T) @ basis
    residual = fit.residual / np.sqrt(fit.costs)[:, None]
    penalty = (CAUTION * fit.penalty + 1e-9) * novel.shape[1]
    picks = best_columns(np.nan_to_num(novel, copy=False), residual, penalty, count)
    return fit.network.extended(candidates.take(picks), fit.network.nodes + picks)


def best_columns(novel: Reals, residual: Reals, penalty: float, count: int) -> Ints:
    """Which features [feature, row] explain most of a residual [output, row], one after another."""
    residual = residual.astype(np.float32)
    shortlist = np.argsort(-_gains(novel, residual, penalty), kind="stable")
    shortlist = shortlist[: FINALISTS + 2 * count]
    novel, chosen = novel[shortlist], list[int]()
    for _ in range(count):
        gains = _gains(novel, residual, penalty)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        direction = novel[best] / np.float32(np.sqrt(novel[best] @ novel[best] + penalty))
        novel -= np.outer(novel @ direction, direction)
        residual -= np.outer(residual @ direction, direction)
    return shortlist[chosen]


def _gains(novel: Reals, residual: Reals, penalty: float) -> Reals:
    """What each feature would take off the squared error, less what single stretches of time
    contribute alone: a feature that mends one event has probably just memorised it.
    """
    cuts = np.linspace(0, novel.shape[1], STRETCHES + 1).astype(int)
    parts = np.array([novel[:, a:b] @ residual[:, a:b].T for a, b in pairwise(cuts)], float)
    support = (parts.sum(axis=0) ** 2 - (parts**2).sum(axis=0)).sum(axis=1)
    return np.asarray(support / (np.einsum("ij,ij->i", novel, novel) + penalty))
