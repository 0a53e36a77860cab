"""Rounding the weights of nearly dependent features, as a closest-vector problem."""

import numpy as np

from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Floats, Ints

from .ridge import round_weights

LOVASZ = 0.95


def nearest_integers(weights: Floats, factor: Floats) -> Ints:
    """As `round_weights`, on a reduced basis (Lenstra, Lenstra and Lovasz), and with no limits.

    Rounded one by one, the last weights have none left to make up for them. On this basis every
    step is a small integer combination of the features, so each has only a small effect.
    """
    columns, moves = factor.T.copy(), np.eye(len(factor))
    _reduce(columns, moves)
    near = np.rint(weights)
    rest = np.linalg.solve(moves.T, weights - near).astype(float)
    steps = round_weights(rest, columns.T, 50)
    return np.rint(near + steps @ moves).astype(np.int64)


@compiled
def _reduce(columns: Floats, moves: Floats) -> None:
    """Reduce a triangular basis, a vector to a row, and do to `moves` what is done to those."""
    k, size = 1, len(columns)
    while k < size:
        for j in range(k - 1, -1, -1):
            times = np.rint(columns[k, j] / columns[j, j])
            if times != 0:
                for i in range(size):
                    columns[k, i] -= times * columns[j, i]
                    moves[k, i] -= times * moves[j, i]
        along, across = columns[k, k - 1], columns[k, k]
        length = (along * along + across * across) ** 0.5
        if length**2 >= LOVASZ * columns[k - 1, k - 1] ** 2:
            k += 1
            continue
        for i in range(size):
            columns[k - 1, i], columns[k, i] = columns[k, i], columns[k - 1, i]
            moves[k - 1, i], moves[k, i] = moves[k, i], moves[k - 1, i]
        for i in range(k - 1, size):  # a rotation makes it triangular again
            a, b = columns[i, k - 1], columns[i, k]
            columns[i, k - 1] = (along * a + across * b) / length
            columns[i, k] = (along * b - across * a) / length
        k = max(k - 1, 1)
