"""The reservoir's spec: what is wired to what, in integers."""

from typing import Self

import numpy as np
from pydantic import field_validator, model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import (
    IntArray,
    Ints,
    Later,
    Spec,
    check_range,
    check_shape,
    signed_range,
)

from .activation import SEGMENTS
from .arithmetic import STATE_BITS, Arithmetic, Stochastic, check_weights

MAX_NEURONS = 8192
MAX_CHANNELS = 1024
MAX_FAN_IN = 16
MAX_TABLES = 8
MAX_LAG = 4095

GAIN_BITS, GAIN_FRACTION = 12, 8
BIAS_BITS, BIAS_FRACTION = 16, 12
LEAK_FRACTION = 8


class Reservoir(Spec):
    """A network of nodes, numbered: the inputs, then the delay neurons, then the active neurons.

    Delay neuron d holds what node `delays[d]` held a step ago. Active neuron i computes

        mean  = sum over k of weights[i, k] * node sources[i, k], lags[i, k] steps ago
        drive = gains[i] * mean + biases[i]
        state = (1 - leaks[i]) * state + leaks[i] * tables[activations[i]](drive)

    with the mean formed by `arithmetic`. Before a sequence every state is 0. A lag of 0 needs an
    earlier node. In the neurons listed in `products`, the first synapse has no weight: its source
    multiplies the mean of the others. `definition` spells out every bit.
    """

    arithmetic: Arithmetic
    channels: int
    delays: IntArray
    sources: IntArray
    lags: IntArray
    weights: IntArray
    gains: IntArray
    biases: IntArray
    leaks: IntArray
    activations: IntArray
    tables: IntArray
    products: Later[tuple[int, ...]] = ()

    @property
    def first_active(self) -> int:
        """The node number of the first active neuron."""
        return self.channels + len(self.delays)

    @property
    def linear_nodes(self) -> int:
        """How many of the first nodes are plain copies of the inputs, present or past."""
        return self.first_active

    @property
    def nodes(self) -> int:
        """Inputs and neurons together."""
        return self.first_active + len(self.sources)

    @property
    def neurons(self) -> int:
        """Delay neurons and active neurons together."""
        return self.nodes - self.channels

    @property
    def fan_in(self) -> int:
        """Synapses per active neuron."""
        return int(self.sources.shape[1])

    @property
    def is_product(self) -> np.ndarray:
        """For each active neuron, whether it is among the `products`."""
        return np.isin(np.arange(len(self.sources)), self.products)

    @field_validator("sources", "lags", "weights")
    @classmethod
    def _keep_shape(cls, synapses: Ints) -> Ints:
        """JSON loses the width of a matrix with no rows, so without active neurons it is 1."""
        return synapses if synapses.size else synapses.reshape(0, 1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.sources.ndim != 2 or self.delays.ndim != 1 or self.tables.ndim != 2:
            raise InputError("sources and tables must be matrices, and delays a list")
        check_range("the number of input channels", self.channels, 1, MAX_CHANNELS)
        check_range("the number of neurons", self.neurons, 1, MAX_NEURONS)
        check_range("the fan-in", self.fan_in, 1, MAX_FAN_IN)
        check_range("the number of tables", len(self.tables), 1, MAX_TABLES)
        synapses, active = self.sources.shape, self.sources.shape[:1]
        for name, shape, limits in [
            ("delays", self.delays.shape, (0, self.nodes - 1)),
            ("sources", synapses, (0, self.nodes - 1)),
            ("lags", synapses, (0, MAX_LAG)),
            ("gains", active, (0, (1 << GAIN_BITS) - 1)),
            ("biases", active, signed_range(BIAS_BITS)),
            ("leaks", active, (1, 1 << LEAK_FRACTION)),
            ("activations", active, (0, len(self.tables) - 1)),
            ("tables", (len(self.tables), SEGMENTS + 1), signed_range(STATE_BITS)),
        ]:
            check_shape(name, getattr(self, name), shape)
            check_range(name, getattr(self, name), *limits)
        check_range("a step between knots", np.diff(self.tables), *signed_range(STATE_BITS))
        check_shape("weights", self.weights, synapses)
        check_weights(self.arithmetic, self.weights)
        self._check_order()
        if self.products:
            self._check_products()
        return self

    def _check_order(self) -> None:
        reader = np.arange(self.first_active, self.nodes)[:, None]
        if (early := np.argwhere((self.sources >= reader) & (self.lags == 0))).size:
            row, synapse = early[0]
            raise InputError(
                f"node {reader[row, 0]} reads node {self.sources[row, synapse]} with no lag, "
                "which needs an earlier node"
            )

    def _check_products(self) -> None:
        check_range("products", self.products, 0, len(self.sources) - 1)
        weights, streams = self.weights[list(self.products)], self.arithmetic
        if self.fan_in < 2 or weights[:, 0].any():
            raise InputError("a product needs two synapses, the first with a weight of 0")
        if isinstance(streams, Stochastic) and (streams.noisy or weights[:, 2:].any()):
            raise InputError("a product of streams has just two sources, and no stream noise")
