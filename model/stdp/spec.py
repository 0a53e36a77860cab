"""Stochastic spike-timing-dependent plasticity (STDP): the rule, and a synapse that uses it."""

from typing import Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.spec import Ints, Spec, check_range

RANDOM_BITS = 16
"""Spikes and gates are drawn from plain LFSRs of this width, which leap as many steps per draw."""
SPIKE_SEED, GATE_SEED = 0x1D2B, 0xACE1
MAX_WINDOW = 15


class Stdp(Spec):
    """A spike leaves a trace of `window`, which then falls by one each step.

    A post spike adds 1 to the weight with a chance of `rate` times the pre trace over `window`. A
    pre spike takes 1 away with `depression` times that chance, by the post trace. Spikes in the
    same step do not pair. `chances` gives both as 16-bit thresholds, which one random number gates.
    """

    rate: float = 1 / 64
    window: int = 4
    depression: float = 1.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the STDP rate", self.rate, 2**-12, 1)
        check_range("the STDP window", self.window, 1, MAX_WINDOW)
        check_range("the STDP rate times the depression", self.rate * self.depression, 0, 1)
        return self

    def chances(self) -> Ints:
        """[potentiation or depression, trace]."""
        peaks = np.rint(np.array([[1], [self.depression]]) * self.rate * 2**RANDOM_BITS).astype(int)
        return peaks * np.arange(self.window + 1) // self.window


class SynapseSpec(Spec):
    """One synapse between two spike trains, a bit of each per step.

    Its weight starts at `weight` and stays within `low`..`high`, in 256ths. It passes each pre
    spike on with that chance.
    """

    rule: Stdp = Stdp()
    weight: int = 128
    low: int = 0
    high: int = 255

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the bounds", [self.low, self.high], 0, 255)
        check_range("the weight", self.weight, self.low, self.high)
        return self
