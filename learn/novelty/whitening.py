"""Sparse whitening: each feature is predicted from the few earlier ones that predict it best."""

import numpy as np

from bitpond.model.base.spec import Floats, Ints


def predictors(covariance: Floats, target: int, candidates: Ints, most: int) -> tuple[Ints, Floats]:
    """The target and up to `most` candidates, picked greedily, and the weights of its residual."""
    order = np.r_[target, candidates]
    left, picked = covariance[np.ix_(order, order)].copy(), [0]
    floor = 1e-12 * left.diagonal() + 1e-300
    for _ in range(min(most, len(candidates))):
        gains = left[0] ** 2 / np.maximum(left.diagonal(), floor)
        gains[picked] = -1
        picked.append(best := int(gains.argmax()))
        left -= np.outer(left[best], left[best]) / max(left[best, best], floor[best])
    nodes = order[picked]
    among = covariance[np.ix_(nodes[1:], nodes[1:])]
    return nodes, np.r_[1, -np.linalg.solve(among, covariance[nodes[1:], target])]


def whitened(covariance: Floats, terms: int) -> tuple[Ints, Floats]:
    """For each feature, so many features and their weights, whose sum has a variance of 1."""
    nodes = np.zeros((len(covariance), terms), int)
    weights = np.zeros(nodes.shape)
    for k in range(len(covariance)):
        own, shares = predictors(covariance, k, np.arange(k), terms - 1)
        variance = shares @ covariance[np.ix_(own, own)] @ shares
        nodes[k, : len(own)], weights[k, : len(own)] = own, shares / np.sqrt(variance)
    return nodes, weights
