"""A readout of few signed digits, for an engine that spends an adder on each."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve

from bitpond.model.base.spec import Floats, Ints, signed_range
from bitpond.model.readout.spec import BIAS_BITS, WEIGHT_BITS

from .fit import FULL_POWER, IntegerFit, ReadoutFit, as_readout
from .ridge import Ridge

MOST_DIGITS = 8
ADDER_PRICE, FEWEST_NEURONS, GAINS = 0.2, 12, (0.05, 1.0)


def adder_price(neurons: int, gain: float = 0.0) -> float:
    """What an adder must take off the log of the error: about what it would in one more neuron.

    That depends on the `gain`, which is what the later half of the neurons took off.
    """
    return ADDER_PRICE * float(np.clip(gain, *GAINS)) / max(neurons, FEWEST_NEURONS)


def leading_digits(values: Floats, count: int) -> Floats:
    """For each value, a close sum of at most so many signed powers of two, from 1 up."""
    total = np.zeros(np.shape(values))
    for _ in range(count):
        rest = np.rint(values - total)
        total += np.sign(rest) * 2.0 ** (np.frexp(np.abs(rest) * 4 / 3)[1] - 1)
    return total


def digit_counts(numbers: Ints) -> Ints:
    """The fewest signed powers of two that add up to each number."""
    changes = np.abs(numbers) ^ 3 * np.abs(numbers)
    return np.asarray(sum(changes >> bit & 1 for bit in range(WEIGHT_BITS + 2)))


def with_few_digits(fit: ReadoutFit, price: float) -> ReadoutFit:
    """A fit with no digit left in its weights that does not earn the price of its adder."""
    outputs = []
    for m, (choice, shift) in enumerate(zip(fit.choices, fit.readout.shifts.tolist(), strict=True)):
        ridge, size = Ridge(fit.moments, choice.penalty * FULL_POWER), choice.size
        inverse = cho_solve((ridge.factor[:size, :size], False), np.eye(size))
        error = (max(ridge.unexplained()[m], 0) + 0.1) * 4.0**shift
        weights = np.zeros(fit.moments.features, np.int64)
        weights[:size] = _rounded(ridge.weights(m, size) * 2**shift, inverse, price * error)
        bias = (ridge.target_means[m] + 0.5) * 2**shift - 0.5 - weights @ ridge.feature_means
        outputs.append(
            IntegerFit(weights, int(np.clip(round(bias), *signed_range(BIAS_BITS))), shift)
        )
    return replace(fit, readout=as_readout(outputs))


def _rounded(weights: Floats, inverse: Floats, price: float) -> Floats:
    """Drop the weights that earn least, then round the rest from the most telling down.

    After each, those that are still free make up for it (optimal brain surgeon).
    """
    free, pruning = np.ones(len(weights), bool), True
    while free.any():
        worth = weights**2 / np.where(free, np.diag(inverse), np.nan)
        pruning = pruning and bool(np.nanmin(worth) < 1.5 * price)
        i = np.nanargmin(worth) if pruning else np.nanargmax(worth)
        options = np.array(
            [leading_digits(weights[i], n) for n in range(MOST_DIGITS * (not pruning) + 1)]
        )
        options = options.clip(*signed_range(WEIGHT_BITS))
        costs = (options - weights[i]) ** 2 / inverse[i, i] + price * np.arange(len(options))
        chosen, shares = options[costs.argmin()], inverse[i] / inverse[i, i]
        weights = weights + free * shares * (chosen - weights[i])
        inverse = inverse - np.outer(shares, inverse[i])
        weights[i], free[i] = chosen, False
    return weights
