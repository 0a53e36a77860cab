"""Making a few features give a teacher's answers: which ones to pick, and with what weights."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from bitpond.model.base.spec import Floats, Ints

PICKING_PENALTY, PENALTY = 0.05, 0.02
FLOOR = 0.05
"""Added to each feature's standard deviation, as a share of their mean."""
SOFTNESS, LITERALNESS = 0.2, 0.03
"""Class scores are compared as softmaxes at this temperature, and a little as they are."""


def standardised(means: Floats) -> Floats:
    """Features with examples along the last axis, at a mean of 0 and a variance of about 1."""
    spreads, centred = means.std(axis=-1, keepdims=True), means - means.mean(axis=-1, keepdims=True)
    return np.ascontiguousarray(centred / (spreads + FLOOR * spreads.mean() + 1e-4), np.float32)


def picked(features: Floats, targets: Floats, weights: Floats, first: int, count: int) -> Ints:
    """The `first` of some [neuron, segment, example], then `count` more by greedy ridge."""
    (neurons, segments, _), roots = features.shape, np.sqrt(weights).astype(np.float32)
    columns, penalty = (
        features.reshape(neurons * segments, -1) * roots,
        PICKING_PENALTY * len(roots),
    )
    overlaps = columns @ ((targets - targets.mean(axis=0)) * roots[:, None]).astype(np.float32)
    energies = np.einsum("ij,ij->i", columns, columns) + np.float32(penalty)
    factor = np.zeros(((first + count) * segments, len(columns)), np.float32)
    picks: list[int] = []
    for turn in range(first + count):
        gains = (np.einsum("ij,ij->i", overlaps, overlaps) / energies).reshape(neurons, -1).sum(1)
        gains[picks] = -1
        picks.append(turn if turn < first else int(gains.argmax()))
        for segment in range(segments):
            row, j = turn * segments + segment, picks[-1] * segments + segment
            size = np.sqrt(energies[j])
            factor[row] = (columns @ columns[j] - factor[:row, j] @ factor[:row]) / size
            overlaps -= np.outer(factor[row], overlaps[j] / size)
            energies = np.maximum(energies - factor[row] ** 2, penalty)
    return np.array(picks)


def readout(
    means: Floats, biases: slice, answers: Floats, weights: Floats, *, classes: bool
) -> tuple[Floats, Floats]:
    """Weights for [example, feature] means, and the features' moments with their penalty added.

    Where the answers are class scores, it matters little how far behind the losers are.
    """
    shares, spreads = weights / weights.sum(), means.std(axis=0)
    penalties = PENALTY * (spreads + FLOOR * spreads.mean()) ** 2
    penalties[biases] = 0
    moments = means.T * shares @ means + np.diag(penalties + 1e-9)
    factor = cholesky(moments)
    fitted = cho_solve((factor, False), means.T * shares @ answers)
    if not classes:
        return fitted, moments
    whitening = solve_triangular(factor, np.eye(len(factor)))
    white, chances = means @ whitening, softmax(answers / SOFTNESS, axis=1)
    stiffness, scale = whitening.T * penalties @ whitening, SOFTNESS * answers.shape[1]

    def loss(flat: Floats) -> tuple[float, Any]:
        trial = flat.reshape(fitted.shape)
        scores, pull = white @ trial, stiffness @ trial
        logs, misses = log_softmax(scores / SOFTNESS, axis=1), scores - answers
        each = LITERALNESS / 2 * misses**2 - scale * SOFTNESS * chances * logs
        slopes = LITERALNESS * misses + scale * (np.exp(logs) - chances)
        slope = white.T @ (slopes * shares[:, None]) + pull
        return shares @ each.sum(axis=1) + np.vdot(trial, pull) / 2, slope.ravel()

    start = (factor @ fitted).ravel()
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return whitening @ found.reshape(fitted.shape), moments
