"""Proposing neurons for a growing network: at random, or as variations on those that it has."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.signal import lfilter

from bitpond.model.base.spec import Ints
from bitpond.model.network.arithmetic import STATE_BITS, Stochastic

from .digits import MOST_GAIN
from .fit import Fit
from .network import STEEPEST, Network, Neurons, Reals
from .rounding import Rounding
from .windows import SEEDS

PROBES = 64
SWING = (0.5, 2.0)
"""The range of a drive's standard deviation."""
LINEAR_SWING = 0.25
CUTOFFS = (0.06, 0.18, 0.5)
"""In radians a step."""
SLOWEST_LEAK = 0.03
DEEPEST = 4
"""Longer chains of neurons within one step would keep the serial engine waiting."""
LAYERS = 3
"""Each adds to the parallel engine's latency, and to the registers that wait for it."""
NEURON_SHARE, ANY_AGE_SHARE, LATE_SHARE, ONE_AGE_SHARE = 0.35, 0.35, 0.25, 0.25
VARIED_SHARE = 0.2


@dataclass(frozen=True)
class Repertoire:
    """What may be proposed. Shares are of the candidates, and 0 rules a kind out.

    Synapses reach up to `reach` steps back, and to the (channel, lag) pairs in `far`. At most about
    `late_neurons` neurons are read more than a step late. A product has `product_synapses` besides
    its factor. Synapses see steps of `resolution`; `noise` is that of rounding a mean, and
    `product_noise` a product's. Products and resonators need the "linear" activation. A neuron's
    |weights| add up to at most `steepest`, and no chain of neurons is longer than `layers`.
    """

    fan_in: int = 3
    activations: tuple[str, ...] = ("tanh", "sine", "linear")
    reach: int = 24
    far: tuple[tuple[int, int], ...] = ()
    late_neurons: int = 16
    products: float = 0.25
    product_synapses: int = 2
    leaky: float = 0.2
    looped: float = 0.15
    resonant: float = 0.05
    echoed: float = 0.4
    resolution: float = 0.0
    noise: float = 0.0
    product_noise: float = 0.0
    steepest: float = STEEPEST
    layers: int | None = None
    most_products: int | None = None

    @classmethod
    def serial(cls, rounding: Rounding, fan_in: int) -> "Repertoire":
        """All that the serial engine has for an arithmetic."""
        arithmetic, bits = rounding.arithmetic, rounding.arithmetic.operand_bits
        streams = arithmetic if isinstance(arithmetic, Stochastic) else None
        return cls(
            fan_in=fan_in,
            products=0 if streams and streams.noisy else cls.products,
            product_synapses=1 if streams else fan_in - 1,
            resolution=2 * 0.5**bits if bits < STATE_BITS else 0,
            noise=rounding.noise[0],
            product_noise=rounding.noise[1],
        )

    @classmethod
    def parallel(cls, rounding: Rounding, fan_in: int) -> "Repertoire":
        """What closes in a clock, in few layers. In fixed point, no neuron needs a table."""
        usual = replace(cls.serial(rounding, fan_in), leaky=0, looped=0, resonant=0, layers=LAYERS)
        if isinstance(rounding.arithmetic, Stochastic):  # a product of streams is no table
            return replace(usual, products=0)
        return replace(usual, activations=("abs", "linear"), steepest=0.9 * MOST_GAIN)


def propose(fit: Fit, repertoire: Repertoire, count: int, rng: np.random.Generator) -> Neurons:
    """Neurons to follow a fit's network, numbered as if all of them did."""
    r, network = repertoire, fit.network
    linear = r.activations.index("linear") if "linear" in r.activations else -1
    curved = [a for a in range(len(r.activations)) if a != linear]
    shares = np.array([r.products, r.leaky, r.looped, r.resonant])
    shares *= [r.fan_in > 1 and linear >= 0, 1, r.fan_in > 1, r.fan_in > 2 and linear >= 0]
    kinds = rng.choice(5, count, p=[*shares, 1 - shares.sum()])
    products, leaky, looped, resonant = (kinds == kind for kind in range(4))
    sources, lags = _allowed(network, r, *_synapses(network, r, count, rng))
    memory = ~network.fed[sources].any(axis=1)
    leaky, looped, resonant = leaky & memory, looped & memory, resonant & memory
    straight = products | resonant
    activations = np.where(straight, linear, rng.choice(curved, count))

    probes = rng.choice(fit.data.fitted, PROBES)[:, None, None]
    seen = fit.states[sources, np.maximum(probes - lags, 0)]
    weights = rng.normal(size=sources.shape) / (seen.std(axis=0) + 0.02)
    weights[looped, -1:] = weights[resonant, -2:] = 0
    weights[products, 0] = weights[products, 1 + r.product_synapses :] = 0
    drives = (seen * weights).sum(axis=2) * np.where(products, seen[:, :, 0], 1)
    swings = SWING[0] * (SWING[1] / SWING[0]) ** rng.random(count)
    scales = np.where(activations == linear, LINEAR_SWING, swings) / (drives.std(axis=0) + 1e-6)
    scales = np.minimum(scales, 12 / (np.abs(weights).sum(axis=1) + 1e-9))
    n = Neurons.plain(sources, lags, weights * scales[:, None], activations)
    n.biases[:] = 0.8 * rng.normal(size=count) * (activations != linear)
    n.biases[:] -= scales * drives.mean(axis=0)
    n.leaks[leaky] = SLOWEST_LEAK ** rng.uniform(0.1, 1, leaky.sum())
    n.products[:] = products

    own = network.nodes + np.arange(count)
    n.sources[looped, -1], n.lags[looped, -1] = own[looped], 1
    n.weights[looped, -1] = rng.uniform(-0.6, 0.95, looped.sum())
    for i in np.flatnonzero(resonant):
        radius, angle = 1 - 0.3 * 0.1 ** rng.random(), 2.5 * 0.02 ** rng.random()
        poles = [2 * radius * np.cos(angle), -(radius**2)]
        signals = fit.states[n.sources[i, :-2], -2000:]
        swing = lfilter([1], [1, -poles[0], -poles[1]], n.weights[i, :-2] @ signals + n.biases[i])
        n.values[i, :-1] *= min(LINEAR_SWING / (swing.std() + abs(swing.mean()) + 1e-9), 1)
        n.sources[i, -2:], n.lags[i, -2:], n.weights[i, -2:] = own[i], (1, 2), poles

    if network.neurons.size:
        _vary(n, int(VARIED_SHARE * count), network, r, rng)
    n.noise[:] = np.where(n.products, r.product_noise, r.noise)
    n.seeds[:] = rng.integers(SEEDS, size=count)
    trial = network.extended(n)
    return trial.with_values(trial.neurons.values).neurons.take(slice(network.neurons.size, None))


def filter_bank(
    network: Network, signals: Reals, r: Repertoire, rng: np.random.Generator
) -> Network:
    """With low-pass filters of the third order on each signal, for later neurons to read.

    A filter ahead of a non-linearity does nothing for the readout by itself, so it would never be
    selected. Once it is read, refinement moves its poles; if it is not, it is pruned.
    """
    for (channel, signal), cutoff in product(enumerate(signals), CUTOFFS):
        radius, source, passed = np.exp(-0.35 * cutoff), channel, signal
        for poles in [np.exp(-0.6 * cutoff), 0], [2 * radius * np.cos(cutoff), -(radius**2)]:
            passed = lfilter([1], [1, -poles[0], -poles[1]], passed)
            gain = LINEAR_SWING / (np.sqrt(np.mean(passed**2)) + 1e-3)
            sources, lags, weights = np.zeros((3, 1, r.fan_in))
            sources[:], weights[0, 0], passed = source, gain, gain * passed
            own = slice(1, 1 + np.count_nonzero(poles))
            sources[0, own], lags[0, 1:3], weights[0, 1:3] = network.nodes, (1, 2), poles
            lags[0, 2] *= bool(poles[1])
            linear = np.array([r.activations.index("linear")])
            n = Neurons.plain(sources.astype(int), lags.astype(int), weights, linear)
            n.noise[:], n.seeds[:] = r.noise, rng.integers(SEEDS)
            source, network = network.nodes, network.extended(n)
    return network.with_values(network.neurons.values)


def _synapses(
    network: Network, r: Repertoire, count: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Random sources and lags: mostly recent inputs, and neurons as they are or just were."""
    shape = (count, r.fan_in)

    def chance(share: float) -> np.ndarray:
        return rng.random(shape) < share

    ages = np.minimum(rng.geometric(0.4, shape) - 1, r.reach)
    ages = np.where(chance(ANY_AGE_SHARE), rng.integers(r.reach + 1, size=shape), ages)
    aligned = chance(ONE_AGE_SHARE)[:, :1]
    ages = np.where(aligned, ages[:, :1], ages)
    sources = rng.integers(network.channels - network.closed, size=shape)
    if network.closed:
        sources = np.where(chance(r.echoed), network.echoes[ages % len(network.echoes)], sources)
    if r.far:
        far, picks = np.array(r.far)[rng.integers(len(r.far), size=shape)], chance(0.3)
        sources, ages = np.where(picks, far[..., 0], sources), np.where(picks, far[..., 1], ages)
    if network.neurons.size:
        neurons = chance(NEURON_SHARE)
        sources = np.where(neurons, rng.integers(network.first, network.nodes, shape), sources)
        late = np.where(chance(LATE_SHARE) | aligned, np.minimum(ages, r.reach), chance(0.5))
        ages = np.where(neurons, late, ages)
    return sources, ages


def _allowed(network: Network, r: Repertoire, sources: Ints, lags: Ints) -> tuple[Ints, Ints]:
    """The nearest synapses that keep the chip fast, and the output loop simple."""
    n = network.neurons
    if r.layers:
        sources = np.where(network.layers[sources] < r.layers, sources, sources % network.channels)
    late = np.unique(n.sources[(n.lags > 1) & (n.sources >= network.first)])
    if len(late) >= r.late_neurons:
        barred = (sources >= network.first) & ~np.isin(sources, late)
        lags = np.where(barred, np.minimum(lags, 1), lags)
    lags = np.where(network.depths[sources] >= DEEPEST, np.maximum(lags, 1), lags)
    return sources, np.where(network.fed[sources], 0, lags)


def _vary(
    n: Neurons, count: int, network: Network, r: Repertoire, rng: np.random.Generator
) -> None:
    """Make the first candidates near copies of neurons, shifted in time or in their values."""
    picks = rng.integers(network.neurons.size, size=count)
    copies, loops = network.neurons.take(picks), network.loops[picks]
    shifts = rng.choice([-1, 0, 0, 1, 1, 2], (count, 1))
    lags = (copies.lags + shifts).clip(0, np.maximum(copies.lags, r.reach))
    copies.lags[:] = np.where(loops, copies.lags, _allowed(network, r, copies.sources, lags)[1])
    copies.sources[:] = np.where(loops, network.nodes + np.arange(count)[:, None], copies.sources)
    sizes = 0.3 * rng.random((count, 1)) * (shifts == 0)
    copies.weights[:] *= 1 + sizes * rng.normal(size=loops.shape) * ~loops
    copies.biases[:] += 2 * sizes[:, 0] * rng.normal(size=count)
    copies.rounded[:] = False
    for field, values in zip(n, copies, strict=True):
        field[:count] = values
