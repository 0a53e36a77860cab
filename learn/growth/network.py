"""A network in real numbers, as it is while it is trained. States are shares of full scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN

Reals: TypeAlias = NDArray[np.floating[Any]]
"""Whatever has a value for each row is kept in single precision, for speed."""

SLOWEST_LEAK = 1 / 128
STRONGEST_LOOP = 0.99
STEEPEST = MAX_GAIN - 3
"""The most that a neuron's |weights| add up to, with room for its loop to be put right."""


class Neurons(NamedTuple):
    """Active neurons, a row each, that mean what `Reservoir` says. The kernels take them as is.

    `values` holds a neuron's weights, gain included, then its bias and its leak. Rounding is
    modelled by a noise in the drive of `noise` times the sum of the |weights|, drawn by `seeds`.
    Weights that are `rounded` move no more.
    """

    sources: Ints
    lags: Ints
    values: Floats
    activations: Ints
    products: np.ndarray
    noise: Floats
    seeds: Ints
    rounded: np.ndarray

    @classmethod
    def plain(cls, sources: Ints, lags: Ints, weights: Floats, activations: Ints) -> Self:
        """Neurons with no bias, leak, product or noise."""
        zeros = np.zeros(len(sources))
        values = np.column_stack([weights, zeros, zeros + 1])
        return cls(
            sources, lags, values, activations, zeros > 0, zeros, zeros.astype(int), zeros > 0
        )

    @property
    def size(self) -> int:
        """How many there are."""
        return len(self.sources)

    @property
    def weights(self) -> Floats:
        """A view of `values`, as are `biases` and `leaks`."""
        return self.values[:, :-2]

    @property
    def biases(self) -> Floats:
        """What is added to each drive."""
        return self.values[:, -2]

    @property
    def leaks(self) -> Floats:
        """The share of each state that a step replaces."""
        return self.values[:, -1]

    def take(self, picks: Any) -> "Neurons":
        """Copies of some, with their sources numbered as before."""
        return Neurons(*(field[picks].copy() for field in self))

    def join(self, others: "Neurons") -> "Neurons":
        """These, then the others."""
        return Neurons(*map(np.concatenate, zip(self, others, strict=True)))


@dataclass(frozen=True)
class Network:
    """Nodes, numbered: the taps, a constant 1 for the readout's bias, then the neurons.

    `taps` lists the (channel, age) of the channels themselves and then of the delay neurons. If
    `closed`, the last channel is the only output, as it was a step ago. A neuron reads taps,
    earlier neurons and itself, and sees them only in steps of `resolution`. `readout` is
    [output, node].
    """

    taps: Ints
    closed: bool
    tables: Reals
    neurons: Neurons
    readout: Reals
    resolution: float = 0.0
    steepest: float = STEEPEST

    @property
    def channels(self) -> int:
        """How many signals enter."""
        return int(self.taps[:, 0].max()) + 1

    @property
    def first(self) -> int:
        """The node number of the first neuron."""
        return len(self.taps) + 1

    @property
    def nodes(self) -> int:
        """How many there are."""
        return self.first + self.neurons.size

    @cached_property
    def loops(self) -> np.ndarray:
        """For each synapse, whether it reads its own neuron."""
        return np.asarray(self.neurons.sources == np.arange(self.first, self.nodes)[:, None])

    @cached_property
    def echoes(self) -> Ints:
        """The taps that hold past outputs, the latest first."""
        return np.flatnonzero((self.taps[:, 0] == self.channels - 1) & self.closed)

    @cached_property
    def fed(self) -> np.ndarray:
        """For each node, whether past outputs reach it.

        Such nodes have no memory of their own and are read with no lag, so that an output is a
        plain function of the `echoes`.
        """
        fed = np.isin(np.arange(self.nodes), self.echoes)
        for node, sources in enumerate(self.neurons.sources if self.closed else (), self.first):
            fed[node] = fed[sources].any()
        return fed

    @cached_property
    def depths(self) -> Ints:
        """For each node, the longest chain of neurons that ends in it within one step."""
        depths, n = [0] * self.nodes, self.neurons
        for node, sources in enumerate(np.where(n.lags, 0, n.sources).tolist(), self.first):
            depths[node] = 1 + max(depths[source] for source in sources)
        return np.array(depths)

    @cached_property
    def layers(self) -> Ints:
        """The same, through synapses of any lag."""
        layers = [0] * self.nodes
        for node, sources in enumerate(self.neurons.sources.tolist(), self.first):
            layers[node] = 1 + max(layers[source] for source in sources)
        return np.array(layers)

    def extended(self, neurons: Neurons, numbers: Ints | None = None) -> "Network":
        """With more neurons, unseen by the readout. They have called themselves by `numbers`."""
        if numbers is not None:
            places = self.nodes + np.arange(neurons.size)[:, None]
            own = neurons.sources == numbers[:, None]
            neurons = neurons._replace(sources=np.where(own, places, neurons.sources))
        readout = np.pad(self.readout, ((0, 0), (0, neurons.size)))
        return replace(self, neurons=self.neurons.join(neurons), readout=readout)

    def keeping(self, picks: Ints) -> "Network":
        """With only these neurons, in this order. They must read no others."""
        nodes = np.r_[: self.first, self.first + picks]
        places = np.zeros(self.nodes, int)
        places[nodes] = np.arange(len(nodes))
        kept = self.neurons.take(picks)
        kept = kept._replace(sources=places[kept.sources])
        return replace(self, neurons=kept, readout=self.readout[:, nodes])

    def with_neurons(self, **changes: Any) -> "Network":
        """With other values in some of the neurons' fields."""
        return replace(self, neurons=self.neurons._replace(**changes))

    def with_values(self, values: Floats) -> "Network":
        """With the nearest values that the chip can hold, and at which every neuron forgets."""
        n = self.neurons._replace(values=values.copy())
        n.weights[:] /= np.maximum(np.abs(n.weights).sum(axis=1, keepdims=True) / self.steepest, 1)
        n.biases[:], n.leaks[:] = n.biases.clip(-MAX_BIAS, MAX_BIAS), n.leaks.clip(SLOWEST_LEAK, 1)
        # No slope is above 1, so these are the bounds of a stable linear section.
        near, far = self.loops & (n.lags == 1), self.loops & (n.lags == 2)
        n.weights[far] = n.weights[far].clip(-STRONGEST_LOOP, STRONGEST_LOOP)
        room = STRONGEST_LOOP * (1 - (n.weights * far).sum(axis=1, keepdims=True))
        n.weights[near] = n.weights.clip(-room, room)[near]
        n.weights[n.rounded] = self.neurons.weights[n.rounded]
        return replace(self, neurons=n)
