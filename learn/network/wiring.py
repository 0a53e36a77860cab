"""Reservoirs that know nothing of the task: delay lines, and random echo state networks."""

import numpy as np

from bitpond.model import Forecaster, InputError, Readout, Reservoir
from bitpond.model.base.spec import Floats, Ints, check_choice, check_range
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.network import matrices
from bitpond.model.network.activation import activation_tables
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.matrices import MAX_GAIN, quantise_neurons
from bitpond.model.network.spec import MAX_FAN_IN
from bitpond.model.stages.spec import NONE

from .topologies import LATTICES, TOPOLOGIES, random_weights


def delay_line(channels: int, depth: int) -> Ints:
    """The `delays` of a line in which node c + k * channels holds input c as of k steps ago."""
    return np.arange(channels * depth)


def delay_reservoir(arithmetic: Arithmetic, channels: int, depth: int) -> Reservoir:
    """A delay line of at least one step, and no other neurons."""
    synapses, nothing = np.zeros((0, 1), int), np.zeros(0, int)
    return Reservoir(
        arithmetic=arithmetic,
        channels=channels,
        delays=delay_line(channels, max(depth, 1)),
        tables=activation_tables(["linear"]),
        **dict.fromkeys(["sources", "lags", "weights"], synapses),
        **dict.fromkeys(["gains", "biases", "leaks", "activations"], nothing),
    )


def unread(reservoir: AnyReservoir) -> Forecaster:
    """A core that is only there for its states: its one output is always 0."""
    silent = Readout(weights=np.zeros((1, reservoir.nodes), int), biases=[0], shifts=[0])
    feedback = [NONE] * reservoir.channels
    return Forecaster(reservoir=reservoir, readout=silent, anchors=[NONE], feedback=feedback)


def contractive(reservoir: Reservoir, limit: float = 0.95) -> Reservoir:
    """The same, with no neuron's last two |weights| adding up to more than `limit`.

    If those are its only recurrent ones, it forgets its initial state however STDP shares them out.
    """
    neurons = matrices.real_neurons(reservoir)
    real = neurons.weights
    real[:, -2:] *= np.minimum(limit / (np.abs(real[:, -2:]).sum(axis=1, keepdims=True) + 1e-9), 1)
    return matrices.with_neurons(reservoir, neurons)


def random_reservoir(
    arithmetic: Arithmetic,
    channels: int,
    neurons: int,
    rng: np.random.Generator,
    topology: str = "random",
    *,
    depth: int = 0,
    fan_in: int = 3,
    spectral_radius: float = 0.9,
    input_synapses: int = 1,
    input_scaling: float | Floats = 1.0,
    bias_scaling: float = 0.5,
    leak: float = 1.0,
    activation: str = "tanh",
) -> Reservoir:
    """A classic echo state network behind a delay line of `depth` steps.

    Each neuron's first synapses come from the inputs or their past, and the others from neurons,
    as the `topology` has it.
    `input_scaling` bounds the former's weights, for all channels or for each.
    """
    check_choice("wiring", topology, TOPOLOGIES)
    check_range("the fan-in of a random reservoir", fan_in, 2, MAX_FAN_IN)
    check_range("the spectral radius", spectral_radius, 0, MAX_GAIN)
    check_range("the input scaling", input_scaling, 0, MAX_GAIN)
    if topology in ("jumps", "grid"):
        check_range(f"with {topology} wiring, the fan-in", fan_in, 3, MAX_FAN_IN)
        input_synapses = min(input_synapses, fan_in - 2)
    delays = delay_line(channels, depth)
    first, active = channels + len(delays), neurons - len(delays)
    sources = first + rng.integers(0, active, (active, fan_in))
    for k in range(input_synapses):
        sources[:, k] = rng.permutation(max(active, first))[:active] % first
    from_line = sources < first
    weights = random_weights(sources.shape, rng)
    if topology in LATTICES:
        neighbours, strengths = LATTICES[topology](active, fan_in - input_synapses, rng)
        sources[:, input_synapses:], weights[:, input_synapses:] = first + neighbours, strengths
    line_weights = weights * np.broadcast_to(input_scaling, channels)[sources % channels]
    biases = rng.uniform(-bias_scaling, bias_scaling, active)
    # A delay neuron's present value is the old value of the node before it in the line.
    lags = sources >= channels
    sources -= channels * (lags & from_line)

    def scaled(factor: float) -> Reservoir:
        real = np.where(from_line, line_weights, weights * factor)
        if (largest := np.abs(real).sum(axis=1).max()) > MAX_GAIN:
            raise InputError(
                f"spectral radius {spectral_radius} with this input scaling needs a neuron whose "
                f"|weights| add up to {largest:.1f}, and the limit is {MAX_GAIN:.1f}: lower either"
            )
        return Reservoir(
            arithmetic=arithmetic,
            channels=channels,
            delays=delays,
            sources=sources,
            lags=lags,
            activations=np.zeros(active, int),
            tables=activation_tables([activation]),
            **quantise_neurons(arithmetic, real, biases, np.full(active, leak)),
        )

    # Rounding moves the radius a little, so the second pass corrects the first.
    factor = 1 / np.sqrt(fan_in)
    for _ in range(2):
        factor *= spectral_radius / (
            matrices.spectral_radius(scaled(factor)) or spectral_radius or 1
        )
    return scaled(factor)
