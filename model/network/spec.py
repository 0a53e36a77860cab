"""The reservoir's spec: what is wired to what, in integers."""

from typing import Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Spec, check_range, check_shape, signed_range

from .activation import SEGMENTS
from .arithmetic import STATE_BITS, Arithmetic, check_weights

MAX_NEURONS = 8192
MAX_CHANNELS = 1024
MAX_FAN_IN = 16
MAX_TABLES = 8

GAIN_BITS, GAIN_FRACTION = 12, 8
BIAS_BITS, BIAS_FRACTION = 16, 12
LEAK_FRACTION = 8
PIPELINE_GAP = 32
"""A neuron may read this step's state of one that stands at least this far before it.

Nearer ones are still in the hardware's pipeline, and can be read only as they were a step ago.
"""


class Reservoir(Spec):
    """A network of nodes, numbered: the inputs, then the delay neurons, then the active neurons.

    Delay neuron d holds what node `delays[d]` held a step ago. Active neuron i computes

        mean  = sum over k of weights[i, k] * node sources[i, k], lags[i, k] steps ago
        drive = gains[i] * mean + biases[i]
        state = (1 - leaks[i]) * state + leaks[i] * tables[activations[i]](drive)

    with the mean formed by `arithmetic`. `model.definition` spells out every bit.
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
            ("lags", synapses, (0, 1)),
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
        return self

    def _check_order(self) -> None:
        reader = np.arange(self.first_active, self.nodes)[:, None]
        ready = (self.sources < self.channels) | (self.sources <= reader - PIPELINE_GAP)
        if (early := np.argwhere(~ready & (self.lags == 0))).size:
            row, synapse = early[0]
            raise InputError(
                f"node {reader[row, 0]} reads node {self.sources[row, synapse]} with no lag, "
                f"which needs an input or a neuron at least {PIPELINE_GAP} places before it"
            )
