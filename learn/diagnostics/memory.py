"""How much of its past input a reservoir holds."""

import numpy as np
from numpy.typing import ArrayLike

from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model import InputError
from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Floats, check_range


def memory_curve(states: ArrayLike, inputs: ArrayLike, max_delay: int) -> Floats:
    """For delays 1 to `max_delay`, the share of the past input that a linear readout recalls.

    The first two thirds of the rows fit the readout and its penalty; R squared is on the rest.
    The inputs must be independent from step to step, or the present gives the past away.
    """
    x, u = (
        as_sequences(np.asarray(states), "states")[0],
        as_sequences(np.asarray(inputs), "inputs", 1)[0][:, 0],
    )
    if len(x) != len(u):
        raise InputError(f"there are {len(x)} rows of states and {len(u)} of inputs")
    check_range("max_delay", max_delay, 1, len(u) // 4)
    past = np.column_stack([u[max_delay - k : len(u) - k] for k in range(1, max_delay + 1)])
    x = x[max_delay:]
    cut = len(x) * 2 // 3
    x = (x - x[:cut].mean(axis=0)) / (x[:cut].std(axis=0) + 1e-300 + (np.ptp(x[:cut], axis=0) == 0))

    def errors(fitted: int, end: int) -> Floats:
        """[penalty, delay]."""
        moments = Moments(x.shape[1]).add(x[:fitted], past[:fitted])
        recalled = (Ridge(moments, 10.0**p).predict(x[fitted:end]) for p in range(-10, 2))
        return np.array([np.mean((r - past[fitted:end]) ** 2, axis=0) for r in recalled])

    best = errors(cut * 3 // 4, cut).argmin(axis=0)
    return np.maximum(1 - errors(cut, len(x))[best, range(max_delay)] / past[cut:].var(axis=0), 0)


def memory_capacity(states: ArrayLike, inputs: ArrayLike, max_delay: int) -> float:
    """The sum of `memory_curve`: a delay line of 20 steps scores 20, and noise 0."""
    return float(memory_curve(states, inputs, max_delay).sum())
