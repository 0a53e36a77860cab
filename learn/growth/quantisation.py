"""From a real-valued network to a reservoir's integers."""

from dataclasses import replace

import numpy as np
from scipy.linalg import pinvh

from bitpond.model import Reservoir
from bitpond.model.base.spec import Floats, Ints, signed_range
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.definition import ONE
from bitpond.model.network.matrices import MAX_BIAS, effective_weights
from bitpond.model.network.spec import BIAS_BITS, BIAS_FRACTION, LEAK_FRACTION

from .fit import Fit
from .network import Network
from .refinement import curvature, free_values
from .rounding import Rounding
from .windows import end_marks

PROBES = 200
ORDERS, OUTPUTS = 6, 4
CENTRINGS = 5
GAP = 25
"""About how many places back a neuron's source must stand if the serial engine is not to wait."""


def quantise(
    fit: Fit,
    rounding: Rounding,
    share: float,
    damping: float,
    rng: np.random.Generator,
    price: float = 0.0,
) -> Network:
    """Round a share of the neurons that are not yet rounded, first those whose noise costs most.

    Each takes the option that costs least, in its own noise and in what the values that are still
    free cannot make up for. Those then move to do so (optimal brain surgeon).
    An adder has a `price`.
    """
    network, free = fit.network, free_values(fit.network)
    n = network.neurons.take(slice(None))
    inverse = np.linalg.inv(curvature(fit, free)[0] + damping * np.eye(free.sum()))
    columns = free.cumsum().reshape(free.shape) - 1
    exposures = _exposures(fit) * np.abs(n.weights).sum(axis=1) ** 2
    waiting = np.flatnonzero(~n.rounded)
    for i in waiting[np.argsort(-exposures[waiting])][: int(np.ceil(share * len(waiting)))]:
        moving, weights = free[i, :-2], n.weights[i].copy()
        own = columns[i, :-2][moving]
        metric = np.diag(np.where(moving, 0, 1e3))
        metric[np.ix_(moving, moving)] = pinvh(inverse[np.ix_(own, own)]) if len(own) else 0
        options = _stable_options(network, i, weights, metric, rounding, rng)
        errors = rounding.errors(
            options, _operands(fit, i, _probes(fit, PROBES)), n.products[i]
        ).var(axis=1)
        moves = options - weights
        prices = rounding.adders(options) * price
        best = ((moves @ metric * moves).sum(axis=1) + exposures[i] * errors + prices).argmin()
        shares = inverse[:, own] @ metric[np.ix_(moving, moving)]
        before = n.values.copy()
        n.values[free] += shares @ moves[best, moving]
        n.weights[n.rounded], n.leaks[n.rounded] = before[n.rounded, :-2], before[n.rounded, -1]
        if len(own):
            inverse -= shares @ inverse[own]
        n.weights[i], n.noise[i], n.rounded[i] = options[best], np.sqrt(errors[best]), True
        n.leaks[i] = (
            np.rint(n.leaks[i] * 2**LEAK_FRACTION).clip(1, 2**LEAK_FRACTION) / 2**LEAK_FRACTION
        )
    return replace(network, neurons=n).with_values(n.values)


def _stable_options(
    network: Network,
    i: int,
    weights: Floats,
    metric: Floats,
    rounding: Rounding,
    rng: np.random.Generator,
) -> Floats:
    """The options at which a neuron's own loop dies away, from a weaker loop if need be."""
    loops, lags = network.loops[i], network.neurons.lags[i]
    while True:
        options = rounding.options(weights, metric, rng)
        near, far = (options @ (loops & (lags == lag)) for lag in (1, 2))
        if (stable := (far > -1) & (np.abs(near) < 1 - far)).any():
            return np.asarray(options[stable])
        weights = weights * np.where(loops, 0.97, 1)


def _exposures(fit: Fit) -> Floats:
    """For each neuron, what a white noise of variance 1 in its drive would add to the loss."""
    span = fit.data.spans[-1]
    noise, neurons = fit.data.noise[None, slice(*span)], range(fit.network.neurons.size)
    powers = [np.mean(fit.responses(i, noise, span) ** 2, axis=(1, 2)) for i in neurons]
    return np.asarray((powers / fit.costs).mean(axis=1))


def arrange(fit: Fit, rounding: Rounding, rng: np.random.Generator) -> Network:
    """Put each neuron's synapses in the order in which its errors best cancel the others'.

    Neurons that read one stream through like slots err alike, and through mirrored ones oppositely.
    """
    network, n, span = fit.network, fit.network.neurons, fit.data.spans[-1]
    fan_in, rows = n.sources.shape[1], np.arange(*span)
    orders = np.unique([rng.permutation(fan_in) for _ in range(50)], axis=0)
    orders = np.array([range(fan_in), *rng.permutation(orders)[:ORDERS]])
    effects, scales = [], fit.costs[:OUTPUTS, None, None] ** -0.5
    for i, weights in enumerate(n.weights):
        operands = _operands(fit, i, rows)
        tried = orders[: 1 if n.products[i] else None]
        errors = np.vstack(
            [rounding.errors(weights[None, k], operands[:, k], n.products[i]) for k in tried]
        )
        errors = np.abs(weights).sum() * (errors - errors.mean(axis=1, keepdims=True))
        effect = scales * fit.responses(i, errors, span)[:OUTPUTS]
        effects.append(np.hstack(list(effect), dtype=np.float32))
    chosen, total = np.zeros(n.size, int), sum(effect[0] for effect in effects)
    for i in np.tile(np.arange(n.size), 4):
        totals = total - effects[i][chosen[i]] + effects[i]
        chosen[i] = np.einsum("ij,ij->i", totals, totals).argmin()
        total = totals[chosen[i]]
    order = np.arange(n.size)[:, None], orders[chosen]
    values = np.column_stack([n.weights[order], n.biases, n.leaks])
    return network.with_neurons(sources=n.sources[order], lags=n.lags[order], values=values)


def _operands(fit: Fit, i: int, rows: Ints) -> Floats:
    """[row, synapse]: what a neuron reads on some rows."""
    n = fit.network.neurons
    return np.asarray(fit.states[n.sources[i], np.maximum(rows[:, None] - n.lags[i], 0)], float)


def _probes(fit: Fit, count: int) -> Ints:
    return fit.data.fitted[:: -(-len(fit.data.fitted) // count)]


def _schedule(network: Network) -> Ints:
    """An order of the neurons that keeps the serial engine waiting least: long chains go first.

    Every source stays ahead of its readers, which lets the model compute many rows at once.
    """
    n, first = network.neurons, network.first
    readers: list[dict[int, int]] = [{} for _ in range(n.size)]
    for i, k in np.argwhere((n.sources >= first) & ~network.loops).tolist():
        gaps = readers[n.sources[i, k] - first]
        gaps[i] = max(gaps.get(i, 1), 1 if n.lags[i, k] else GAP)
    heights, missing = np.zeros(n.size), np.zeros(n.size, int)
    for i in reversed(range(n.size)):
        heights[i] = max((heights[reader] + gap for reader, gap in readers[i].items()), default=0)
        missing[list(readers[i])] += 1
    ready, order, clock = np.zeros(n.size), list[int](), 0.0
    for _ in range(n.size):
        starts = np.where(missing == 0, np.maximum(ready, clock), np.inf)
        order.append(i := int(np.where(starts == starts.min(), heights, -1).argmax()))
        clock, missing[i] = starts[i] + 1, -1
        for reader, gap in readers[i].items():
            ready[reader], missing[reader] = (
                max(ready[reader], starts[i] + gap),
                missing[reader] - 1,
            )
    return np.array(order, int)


def as_reservoir(fit: Fit, rounding: Rounding) -> tuple[Reservoir, Ints]:
    """The integers of a fit's network, and for each of their nodes the network's."""
    network, n = fit.network, fit.network.neurons.take(slice(None))
    shares, gains = rounding.integers(n.weights)
    for i in range(n.size):  # rounding down is an offset, which the bias can cancel
        errors = rounding.errors(
            n.weights[i : i + 1], _operands(fit, i, _probes(fit, 2000)), n.products[i]
        )
        n.biases[i] -= errors.mean() * np.abs(n.weights[i]).sum()
    order = _schedule(network)
    n, taps = replace(network, neurons=n).keeping(order).neurons, network.taps
    places = {(c, age): node for node, (c, age) in enumerate(taps.tolist())}
    sources, lags = n.sources - (n.sources >= network.first), n.lags.copy()
    for i, k in np.argwhere((sources < network.channels) & (lags > 1)).tolist():
        if (tap := places.get((sources[i, k], lags[i, k] - 1))) is not None:
            sources[i, k], lags[i, k] = tap, 1  # the delay line has it, so no history need
    idle = (shares[order] == 0) & ~(n.products[:, None] & (np.arange(sources.shape[1]) == 0))
    used = np.unique(n.activations) if n.size else np.zeros(1, int)
    reservoir = Reservoir(
        arithmetic=rounding.arithmetic,
        channels=network.channels,
        delays=[places[c, age - 1] for c, age in taps[network.channels :].tolist()]
        or [0] * (not n.size),
        sources=np.where(idle, 0, sources),
        lags=np.where(idle, 0, lags),
        weights=shares[order],
        gains=gains[order],
        biases=rounding.biases(n.biases.clip(-MAX_BIAS, MAX_BIAS), gains[order]),
        leaks=np.rint(n.leaks * 2**LEAK_FRACTION).astype(int),
        activations=used.searchsorted(n.activations),
        tables=np.rint(network.tables[used] * ONE).astype(int),
        products=tuple(np.flatnonzero(n.products).tolist()),
    )
    nodes = np.r_[: len(taps), network.first + order]
    return _centred(reservoir, fit, nodes, rounding) if n.size else reservoir, nodes


def _centred(r: Reservoir, fit: Fit, nodes: Ints, rounding: Rounding) -> Reservoir:
    """With biases that cancel the offsets of each neuron's sources, which slow loops magnify."""
    rows = slice(*fit.data.spans[-1])
    wanted, marks = fit.states[nodes, rows], end_marks(fit.data.ages[rows])
    inputs = np.rint(wanted[: r.channels].T * ONE).clip(-ONE, ONE - 1).astype(np.int32)
    others = r.sources != np.arange(r.first_active, r.nodes)[:, None]
    weights, biases = effective_weights(r) * others * ~r.is_product[:, None], r.biases
    for _ in range(CENTRINGS):
        offsets = reservoir_states(r, inputs, marks).mean(axis=0) / ONE - wanted.mean(axis=1)
        shifts = np.rint((weights * offsets[r.sources]).sum(axis=1) * 2**BIAS_FRACTION)
        moved = (biases - shifts).clip(*signed_range(BIAS_BITS)) / 2**BIAS_FRACTION
        r = r.replace(biases=rounding.biases(moved, r.gains))
    return r
