"""Fixed point for the parallel engine, where each signed digit of a weight is an adder."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from bitpond.learn.readout.digits import digit_counts, leading_digits
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.arithmetic import Fixed
from bitpond.model.network.spec import BIAS_BITS, BIAS_FRACTION, GAIN_FRACTION

from .rounding import Rounding

WIDTHS = range(12, 5, -1)
"""Beyond these, a bias is too coarse to turn |x| into a row of inverters."""
MOST_GAIN, MOST_DIGITS = 8, 3
SCALES = 2 ** np.linspace(-0.4, 0.4, 33)
"""A straight or V-shaped neuron may be scaled, if what reads it is scaled back."""
MIXED_SYNAPSES = 3


@dataclass(frozen=True)
class Digits(Rounding):
    """Gains are powers of two. If `narrows`, the width is only the most that may be used."""

    arithmetic: Fixed
    narrows: bool = False

    @property
    def noise(self) -> tuple[float, float]:
        step = 1 / self.arithmetic.weight_unit
        return 0.42 * step, 0.5 * step

    @property
    def coarse(self) -> bool:
        return True

    def narrower(self) -> Iterator[Rounding]:
        widths = (width for width in WIDTHS if self.narrows and width < self.arithmetic.width)
        return (Digits(Fixed(width=width)) for width in widths)

    def options(self, weights: Floats, metric: Floats, rng: np.random.Generator) -> Floats:
        scaled = (
            weights * SCALES[:, None] * min(1, 0.9 * MOST_GAIN / (np.abs(weights).sum() + 1e-9))
        )
        steps = self._gains(scaled)[:, None] / self.arithmetic.weight_unit
        nearest = np.array([leading_digits(scaled / steps, n) for n in range(MOST_DIGITS + 1)])
        ranks = -1 - np.argsort(np.argsort(-(weights**2))) * MIXED_SYNAPSES // len(weights)
        digits = np.array(list(product(range(MOST_DIGITS + 1), repeat=MIXED_SYNAPSES)))
        digits = digits[digits[:, -1] > 0]  # no scale makes up for a neuron that is switched off
        digits = digits[:, ranks]
        options = nearest[digits, :, np.arange(len(weights))].transpose(0, 2, 1) * steps
        options = np.unique(options.reshape(-1, len(weights)), axis=0)
        shares, gains = self.integers(options)
        held = shares * gains[:, None] / (self.arithmetic.weight_unit << GAIN_FRACTION)
        return np.asarray(options[(held == options).all(axis=1)])

    def integers(self, weights: Floats) -> tuple[Ints, Ints]:
        gains = self._gains(weights)
        shares = np.trunc(weights * self.arithmetic.weight_unit / gains[:, None]).astype(int)
        budget = self.arithmetic.weight_budget
        shares = np.where(np.abs(shares).sum(axis=1, keepdims=True) > budget, shares // 4, shares)
        return shares, gains << GAIN_FRACTION

    def errors(self, weights: Floats, operands: Floats, product: bool) -> Floats:
        shares, unit = self.integers(weights)[0], self.arithmetic.weight_unit
        means, sizes = shares @ operands.T, np.abs(shares).sum(axis=1, keepdims=True)
        return np.asarray((np.floor(means) - means) / np.maximum(sizes, unit / 4))

    def adders(self, weights: Floats) -> Floats:
        return digit_counts(self.integers(weights)[0]).sum(axis=1).astype(float)

    def biases(self, wanted: Floats, gains: Ints) -> Ints:
        """A hair above a step of the mean, so that |x| rounded down is x or its inverse."""
        steps = np.maximum(
            (gains << BIAS_FRACTION - GAIN_FRACTION) // self.arithmetic.weight_unit, 1
        )
        nearest = np.minimum(
            super().biases(wanted, gains) + steps // 2 - 1, 2 ** (BIAS_BITS - 1) - 2
        )
        return np.asarray(nearest // steps * steps + 1)

    def _gains(self, weights: Floats) -> Ints:
        exponents = np.frexp(np.abs(weights).sum(axis=1))[1]
        return np.asarray(np.minimum(1 << exponents.clip(0).astype(int), MOST_GAIN))
