"""The two ways to form a neuron's weighted mean. All else in a reservoir is shared."""

from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from bitpond.model.base.spec import Ints, Spec, check_choice, check_range

LENGTHS = tuple(1 << bits for bits in range(4, 13))
STATE_BITS = 16
"""States are signed fractions in words of this width, so 32,768 stands for 1."""
NOISE_LFSRS = ((16, 0xB5A3), (15, 0x2C6D))
"""The widths and seeds of a noisy reservoir's data and weight LFSRs, whose periods are coprime."""


class Stochastic(Spec):
    """Bit streams of `length` bits through a weighted MUX, then a counter.

    A weight's size is its share of the period, so each neuron's |weights| add up to `weight_unit`.
    If `noisy`, data and weights have independent LFSRs that run on from neuron to neuron and from
    step to step, as in classic stochastic computing, so a mean is off by about 1/sqrt(`length`).
    """

    kind: Literal["stochastic"] = "stochastic"
    length: int = 256
    noisy: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_choice("the stream length", self.length, LENGTHS)
        return self

    @property
    def operand_bits(self) -> int:
        """How many of a state's top bits reach a synapse."""
        return self.length.bit_length() - 1

    @property
    def state_bits(self) -> int:
        """How many of a state's top bits are kept."""
        return STATE_BITS

    @property
    def weight_bits(self) -> int:
        """Long streams are shared out four bits at a time, which saves a third of the gates."""
        return max(min(self.operand_bits, 6), self.operand_bits - 2)

    @property
    def weight_unit(self) -> int:
        """The integer that stands for a weight of 1."""
        return 1 << self.weight_bits

    @property
    def weight_budget(self) -> int:
        """What one neuron's |weights| add up to."""
        return self.weight_unit


class Fixed(Spec):
    """Binary multipliers, with weights and states of `width` bits."""

    kind: Literal["fixed"] = "fixed"
    width: int = 16

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the width", self.width, 6, STATE_BITS)
        return self

    @property
    def operand_bits(self) -> int:
        """How many of a state's top bits reach a synapse."""
        return self.width

    @property
    def state_bits(self) -> int:
        """How many of a state's top bits are kept."""
        return self.width

    @property
    def weight_unit(self) -> int:
        """The integer that stands for a weight of 1."""
        return 1 << self.width - 1

    @property
    def weight_budget(self) -> int:
        """The most that one neuron's |weights| add up to: under 1, so that no sum overflows."""
        return self.weight_unit - 1


Arithmetic: TypeAlias = Annotated[Stochastic | Fixed, Field(discriminator="kind")]


def check_weights(arithmetic: Arithmetic, weights: Ints) -> None:
    """Refuse a neuron whose weights are not a weighted mean."""
    budget = arithmetic.weight_budget
    check_range("weights", weights, -budget, budget)
    totals = np.abs(weights).sum(axis=1)
    least = budget if isinstance(arithmetic, Stochastic) else 0  # slots fill the period
    check_range("the sum of a neuron's |weights|", totals, least, budget)
