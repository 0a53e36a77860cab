"""Which neuron reads which, in a reservoir that is not grown.

Each function gives [neuron, synapse] sources, and the sizes and signs of their weights.
"""

from collections.abc import Callable
from math import isqrt

import numpy as np

from bitpond.model.base.spec import Floats, Ints

JUMP_WEIGHT = 0.5


def random_weights(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Weights of either sign, none so small that it would round to nothing."""
    return rng.uniform(0.2, 1, shape) * rng.choice([-1, 1], shape)


def _ring(neurons: int, synapses: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each neuron reads the one before it, all with one weight."""
    sources = np.tile(np.roll(np.arange(neurons), 1)[:, None], synapses)
    return sources, np.tile(np.eye(1, synapses), (neurons, 1))


def _jumps(neurons: int, synapses: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A ring whose evenly spaced hubs also read the last hub and, given a synapse, the next."""
    sources, weights = _ring(neurons, synapses, rng)
    hubs = np.arange(0, neurons, max(2, isqrt(neurons) // 2))
    for synapse, direction in zip(range(1, synapses), (1, -1), strict=False):
        sources[hubs, synapse], weights[hubs, synapse] = np.roll(hubs, direction), JUMP_WEIGHT
    return sources, weights


def _grid(neurons: int, synapses: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A square sheet, wrapped round, in which a neuron reads some of its nearest neighbours."""
    side = isqrt(neurons)
    near = np.array([1, -1, side, -side, side + 1, side - 1, 1 - side, -1 - side])
    offsets = rng.permuted(np.tile(near[: 4 if synapses <= 4 else 8], (neurons, 1)), axis=1)
    sources = np.arange(neurons)[:, None] + offsets.take(range(synapses), axis=1, mode="wrap")
    return sources % neurons, random_weights(sources.shape, rng)


LATTICES: dict[str, Callable[[int, int, np.random.Generator], tuple[Ints, Floats]]] = {
    "ring": _ring,
    "jumps": _jumps,
    "grid": _grid,
}
TOPOLOGIES = ("random", *LATTICES)
