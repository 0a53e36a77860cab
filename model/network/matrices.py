"""Between real-valued weights and a reservoir's integers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Floats, Ints, check_range, check_shape, signed_range

from .activation import activation_tables
from .arithmetic import Arithmetic
from .spec import (
    BIAS_BITS,
    BIAS_FRACTION,
    GAIN_BITS,
    GAIN_FRACTION,
    LEAK_FRACTION,
    MAX_FAN_IN,
    Reservoir,
)

MAX_GAIN = ((1 << GAIN_BITS) - 1) / (1 << GAIN_FRACTION)
EXACT_RADIUS_NEURONS, GROWTH_STEPS = 400, 1000
MAX_BIAS = signed_range(BIAS_BITS)[1] / (1 << BIAS_FRACTION)


class Neurons(NamedTuple):
    """The active neurons' numbers, as real values."""

    weights: Floats
    biases: Floats
    leaks: Floats


def quantise_neurons(
    arithmetic: Arithmetic, weights: Floats, biases: Floats, leaks: Floats
) -> dict[str, Any]:
    """The `weights`, `gains`, `biases` and `leaks` fields nearest to real values."""
    sizes = np.abs(weights)
    totals = sizes.sum(axis=1)
    check_range("the sum of one neuron's |weights|", totals, 0, MAX_GAIN)
    check_range("a bias", biases, -MAX_BIAS, MAX_BIAS)
    check_range("the leak", leaks, 1 / (1 << LEAK_FRACTION), 1)
    sizes[totals == 0, 0] = 1  # any slots will do under a gain of 0
    ends = sizes.cumsum(axis=1)
    ends = np.rint(ends / ends[:, -1:] * arithmetic.weight_budget)
    gains = totals * arithmetic.weight_unit / arithmetic.weight_budget
    return {
        "weights": (np.diff(ends, axis=1, prepend=0) * np.where(weights < 0, -1, 1)).astype(int),
        "gains": _fixed_point(np.minimum(gains, MAX_GAIN), GAIN_FRACTION),
        "biases": _fixed_point(biases, BIAS_FRACTION),
        "leaks": _fixed_point(leaks, LEAK_FRACTION),
    }


def _fixed_point(values: Floats, fraction_bits: int) -> Ints:
    return np.rint(values * (1 << fraction_bits)).astype(np.int64)


def from_matrices(
    arithmetic: Arithmetic,
    recurrent: ArrayLike,
    inputs: ArrayLike,
    bias: ArrayLike = 0.0,
    leak: ArrayLike = 1.0,
    activation: str = "tanh",
) -> Reservoir:
    """The echo state network x <- (1 - leak) x + leak f(recurrent x + inputs u + bias).

    `recurrent` is (neurons, neurons) and `inputs` is (neurons, channels). A neuron with too many
    weights, weights too large, or a weight that would round to nothing is refused.
    """
    recurrent, inputs = np.asarray(recurrent, float), np.asarray(inputs, float)
    if inputs.ndim != 2 or not inputs.size:
        raise InputError(f"input weights must be (neurons, channels), not {inputs.shape}")
    neurons, channels = inputs.shape
    check_shape("recurrent weights", recurrent, (neurons, neurons))
    matrix = np.hstack([inputs, recurrent])
    used = np.count_nonzero(matrix, axis=1)
    check_range("the number of non-zero weights into one neuron", used, 0, MAX_FAN_IN)
    sources = np.argsort(matrix == 0, axis=1, kind="stable")[:, : max(used.max(), 1)]
    weights = np.take_along_axis(matrix, sources, axis=1)
    biases, leaks = _per_neuron("bias", bias, neurons), _per_neuron("leak", leak, neurons)
    reservoir = Reservoir(
        arithmetic=arithmetic,
        channels=channels,
        delays=[],
        sources=sources,
        lags=sources >= channels,
        activations=np.zeros(neurons, int),
        tables=activation_tables([activation]),
        **quantise_neurons(arithmetic, weights, biases, leaks),
    )
    if (lost := np.argwhere((weights != 0) & (effective_weights(reservoir) == 0))).size:
        neuron, synapse = lost[0]
        raise InputError(
            f"weight {weights[neuron, synapse]:.3g} into neuron {neuron} would round to 0: a "
            f"neuron's weights come in steps of 1/{arithmetic.weight_unit} of their total. "
            "Set it to 0, or use longer streams or wider words"
        )
    return reservoir


def _per_neuron(name: str, values: ArrayLike, neurons: int) -> Floats:
    array = np.asarray(values, float)
    if array.ndim:
        check_shape(name, array, (neurons,))
    return np.broadcast_to(array, (neurons,))


def effective_weights(reservoir: Reservoir) -> Floats:
    """Each synapse's real weight as quantised, gain included; shaped like `sources`."""
    unit = np.float64(reservoir.arithmetic.weight_unit << GAIN_FRACTION)
    return reservoir.weights * reservoir.gains[:, None] / unit


def real_neurons(reservoir: Reservoir) -> Neurons:
    """What a reservoir's integers stand for."""
    biases = reservoir.biases / np.float64(1 << BIAS_FRACTION)
    leaks = reservoir.leaks / np.float64(1 << LEAK_FRACTION)
    return Neurons(effective_weights(reservoir), biases, leaks)


def with_neurons(reservoir: Reservoir, neurons: Neurons) -> Reservoir:
    """The same wiring, with the integers nearest to other real values."""
    return reservoir.replace(**quantise_neurons(reservoir.arithmetic, *neurons))


def recurrent_matrix(reservoir: Reservoir) -> Floats:
    """The effective weights from the neurons' old states to their new ones.

    A neuron read with no lag passes its own weights on, as if every activation had slope 1. A
    longer lag counts as 1, which leaves a loop's gain as it is.
    """
    r = reservoir
    matrix = np.zeros((r.nodes, r.nodes))
    matrix[np.arange(r.channels, r.first_active), r.delays] = 1
    rows = zip(r.sources, r.lags > 0, effective_weights(r), strict=True)
    for node, (sources, lagged, weights) in enumerate(rows, r.first_active):
        np.add.at(matrix[node], sources[lagged], weights[lagged])
        matrix[node] += weights[~lagged] @ matrix[sources[~lagged]]
    return matrix[r.channels :, r.channels :]


def spectral_radius(reservoir: Reservoir) -> float:
    """The spectral radius of the effective weights, as quantised.

    For a large reservoir it is the rate at which a vector grows, which is good to about 0.1%.
    """
    matrix = recurrent_matrix(reservoir)
    if len(matrix) <= EXACT_RADIUS_NEURONS:
        return float(np.abs(np.linalg.eigvals(matrix)).max())
    rows, columns = np.nonzero(matrix)
    weights, vector = matrix[rows, columns], np.random.default_rng(0).normal(size=len(matrix))
    growths: list[Any] = []
    for _ in range(2 * GROWTH_STEPS):
        vector = np.bincount(rows, weights * vector[columns], len(matrix)).astype(float)
        growths.append(np.linalg.norm(vector))
        if not growths[-1]:
            return 0.0
        vector /= growths[-1]
    return float(np.exp(np.log(growths[GROWTH_STEPS:]).mean()))
