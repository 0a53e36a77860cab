"""A fully connected stochastic layer."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Ints, check_choice, check_range
from bitpond.model.core.spec import Core
from bitpond.model.network.arithmetic import LENGTHS
from bitpond.model.network.spec import MAX_CHANNELS
from bitpond.model.ports import Ports
from bitpond.model.stdp.spec import Stdp

MAX_DENSE_NEURONS = 1024


class Dense(Core):
    """Each synapse is an AND (or, if `bipolar`, an XNOR) of two streams; each neuron counts all
    ones.

    Input words and `weights[neuron, input]` are levels from 0 to `length`, and inputs saturate
    there. The states are the saturated inputs. With `stdp`, an input spikes with the chance of its
    level, and a neuron with that of its count over `spike_scale`.
    """

    kind: Literal["dense"] = "dense"
    length: int = 256
    bipolar: bool = False
    weights: IntArray
    stdp: Stdp | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_choice("the stream length", self.length, LENGTHS)
        if self.weights.ndim != 2:
            raise InputError("a layer's weights must be a matrix of neurons by inputs")
        check_range("the number of neurons", len(self.weights), 1, MAX_DENSE_NEURONS)
        check_range("the number of inputs", self.weights.shape[1], 1, MAX_CHANNELS)
        check_range("weights", self.weights, 0, self.length)
        return self

    @classmethod
    def from_weights(
        cls,
        weights: ArrayLike,
        length: int = 256,
        *,
        bipolar: bool = False,
        stdp: Stdp | None = None,
    ) -> Self:
        """The layer nearest to real weights in 0..1 or, if bipolar, -1..1."""
        real = np.asarray(weights, float)
        check_range(f"a {'bi' if bipolar else 'uni'}polar weight", real, -int(bipolar), 1)
        levels = np.rint((real + bipolar) / (1 + bipolar) * length).astype(int)
        return cls(length=length, bipolar=bipolar, weights=levels, stdp=stdp)

    @property
    def inverted(self) -> int:
        """The bits of the weights' random number that pass an inverter: every other one.

        Without that each product is about a count too high, which adds up over the synapses.
        """
        return self.length // 3

    @property
    def spike_scale(self) -> int:
        """The largest count, rounded up to a power of two."""
        return self.length << (int(self.weights.shape[1]) - 1).bit_length()

    @property
    def ports(self) -> Ports:
        neurons, inputs = self.weights.shape
        return Ports(inputs, 16, neurons, 32, inputs)

    def saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        return np.asarray(((rows < 0) | (rows > self.length)).any(axis=1))

    def state_name(self, index: int) -> str:
        return f"input {index}"
