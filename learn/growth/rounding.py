"""Which weights an arithmetic can hold, and how far its sums are from exact ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from bitpond.model.base.spec import Floats, Ints
from bitpond.model.bitstream import sng
from bitpond.model.network.arithmetic import Arithmetic, Fixed, Stochastic
from bitpond.model.network.definition import random_numbers
from bitpond.model.network.matrices import MAX_GAIN
from bitpond.model.network.spec import BIAS_FRACTION, GAIN_FRACTION

GAIN_STEP = 2.0**-GAIN_FRACTION
DITHERS = 24
NOISE = 1.5


class Rounding(ABC):
    """An arithmetic as training sees it. A neuron's weights are a gain times integer shares."""

    arithmetic: Arithmetic

    @property
    @abstractmethod
    def noise(self) -> tuple[float, float]:
        """The usual error of a weighted mean, and of a product, as a standard deviation."""

    @property
    @abstractmethod
    def coarse(self) -> bool:
        """Whether rounding the weights does harm that the remaining ones should make up for."""

    @abstractmethod
    def options(self, weights: Floats, metric: Floats, rng: np.random.Generator) -> Floats:
        """[option, synapse]: weights that can be held, near these by a quadratic form."""

    @abstractmethod
    def integers(self, weights: Floats) -> tuple[Ints, Ints]:
        """The shares and gains for some [neuron, synapse] weights: exact for an option."""

    @abstractmethod
    def errors(self, weights: Floats, operands: Floats, product: bool) -> Floats:
        """[option, row]: the error of the mean of some [row, synapse] operands, before the gain."""

    def adders(self, weights: Floats) -> Floats:
        """For each option, the adders that its weights take, where they are constants in logic."""
        return np.zeros(len(weights))

    def biases(self, wanted: Floats, gains: Ints) -> Ints:
        """The integers for some neurons' biases."""
        return np.rint(wanted * 2**BIAS_FRACTION).astype(int)

    def narrower(self) -> Iterator["Rounding"]:
        """Those that may be used in its place if they do about as well, the widest first."""
        return iter(())


def rounding_for(arithmetic: Arithmetic) -> Rounding:
    """That of the serial engine."""
    return Slots(arithmetic) if isinstance(arithmetic, Stochastic) else Words(arithmetic)


@dataclass(frozen=True)
class Words(Rounding):
    """Fixed point. The gain is rounded up, so that the shares keep the precision."""

    arithmetic: Fixed

    @property
    def noise(self) -> tuple[float, float]:
        step = 1 / self.arithmetic.weight_unit
        return 0.35 * step, 0.4 * step

    @property
    def coarse(self) -> bool:
        return self.arithmetic.width < 12

    def options(self, weights: Floats, metric: Floats, rng: np.random.Generator) -> Floats:
        step = self.integers(weights[None])[1] * GAIN_STEP / self.arithmetic.weight_unit
        near = weights + step * rng.uniform(-0.5, 0.5, (DITHERS, len(weights))) * (weights != 0)
        shares, gains = self.integers(near)
        return shares * gains[:, None] * GAIN_STEP / self.arithmetic.weight_unit

    def integers(self, weights: Floats) -> tuple[Ints, Ints]:
        unit, budget = self.arithmetic.weight_unit, self.arithmetic.weight_budget
        totals = np.abs(weights).sum(axis=1, keepdims=True) * unit / budget
        gains = np.ceil(totals / GAIN_STEP - 1e-9).clip(1, MAX_GAIN / GAIN_STEP)
        return _shares(weights * unit / (gains * GAIN_STEP), budget), gains[:, 0].astype(int)

    def errors(self, weights: Floats, operands: Floats, product: bool) -> Floats:
        unit = self.arithmetic.weight_unit
        means = self.integers(weights)[0] @ operands.T
        return np.asarray((np.floor(means) - means) / unit)


@dataclass(frozen=True)
class Slots(Rounding):
    """Streams. A slot whose ends are round numbers samples its stream evenly, and so errs least."""

    arithmetic: Stochastic

    @property
    def noise(self) -> tuple[float, float]:
        length = self.arithmetic.length
        if self.arithmetic.noisy:
            return (0.9 / length**0.5,) * 2
        return NOISE / length, 2.5 / length

    @property
    def coarse(self) -> bool:
        return True

    def options(self, weights: Floats, metric: Floats, rng: np.random.Generator) -> Floats:
        unit = self.arithmetic.weight_unit
        grids = np.repeat(unit >> np.arange(1, self.arithmetic.weight_bits + 1), DITHERS)[:, None]
        ends = np.abs(weights).cumsum() / (np.abs(weights).sum() + 1e-30) * unit
        dithers = rng.uniform(-0.5, 0.5, (len(grids), len(ends))) * (ends > 0) * (ends < ends[-1])
        ends = np.sort(np.rint(ends / grids + dithers) * grids).clip(0, unit)
        shares = np.unique(np.diff(ends, prepend=0), axis=0) * np.sign(weights) / unit
        pulls = shares @ metric
        gains = pulls @ weights / ((pulls * shares).sum(axis=1) + 1e-30)
        gains = np.rint(gains.clip(GAIN_STEP, MAX_GAIN) / GAIN_STEP) * GAIN_STEP
        return np.asarray(shares * gains[:, None])

    def integers(self, weights: Floats) -> tuple[Ints, Ints]:
        totals = np.abs(weights).sum(axis=1, keepdims=True)
        filled = np.where(totals > 0, weights, np.arange(weights.shape[1]) == weights.shape[1] // 2)
        unit = self.arithmetic.weight_unit
        shares = _shares(filled * unit / np.where(totals > 0, totals, 1), unit)
        return shares, np.rint(totals[:, 0] / GAIN_STEP).astype(int)

    def errors(self, weights: Floats, operands: Floats, product: bool) -> Floats:
        length, unit = self.arithmetic.length, self.arithmetic.weight_unit
        shares, overlaps = self.integers(weights)[0], _overlaps(self.arithmetic)
        signed = operands * np.where(shares < 0, -1, 1)[:, None]
        levels = ((signed + 1) * (length / 2)).astype(int).clip(0, length - 1)
        exact = (np.abs(shares)[:, None] * ((levels + 0.5) * (2 / length) - 1)).sum(axis=2) / unit
        if product:
            end = (levels[..., 0] * unit + length // 2) // length
            both = overlaps[end, levels[..., 1]]
            ones = length - end * (length // unit) - levels[..., 1] + 2 * both
            return np.asarray(2 * ones / length - 1 - operands[:, 0] * exact)
        ends = np.abs(shares).cumsum(axis=1)[:, None]
        ones = overlaps[ends, levels] - overlaps[ends - np.abs(shares)[:, None], levels]
        errors = 2 * ones.sum(axis=2) / length - 1 - exact
        if self.arithmetic.noisy:
            return np.broadcast_to(np.resize([1, -1], len(operands)) * self.noise[0], errors.shape)
        return np.asarray(errors)


def _shares(scaled: Floats, budget: int) -> Ints:
    """Integers near some weights, rounded so that their sizes keep their sum."""
    ends = np.minimum(np.rint(np.abs(scaled).cumsum(axis=1)), budget)
    return np.asarray(np.diff(ends, axis=1, prepend=0) * np.sign(scaled)).astype(int)


@cache
def _overlaps(streams: Stochastic) -> Ints:
    """[end, level]: the ones that a data stream has in the slot from 0 to an end."""
    data_numbers, weight_numbers = random_numbers(streams.operand_bits)
    ends = np.arange(0, streams.length + 1, streams.length // streams.weight_unit)
    slots = sng(ends, weight_numbers[np.argsort(data_numbers)])
    return np.pad(slots.cumsum(axis=1, dtype=np.int16), ((0, 0), (1, 0))).astype(np.int32)
