"""What a network needs whose output is fed back: a check that it forgets, and its own readout."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky

from bitpond.learn.readout.lattice import nearest_integers
from bitpond.model import Forecaster, Readout
from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.network.definition import ONE
from bitpond.model.network.matrices import real_neurons
from bitpond.model.readout.spec import BIAS_BITS, WEIGHT_BITS

from .fit import Fit
from .network import Network, Neurons, Reals
from .refinement import readout_penalty
from .rounding import rounding_for
from .windows import SEEDS, Windows, end_marks

ROWS, KICKED_ROWS = 1500, 100
STEADYING = 1e-6
"""Keeps rounding from moving weights far along directions in which the states hardly vary."""
REFIT_STEPS = 5


def forgets(fit: Fit) -> bool:
    """Whether the output comes back to its course after full-scale input has thrown it off.

    An open network always does, as no neuron's own loop has a gain of 1.
    """
    if not fit.network.closed:
        return True
    data, times = fit.data, np.arange(KICKED_ROWS)
    calm = data.signals.take(np.arange(ROWS), axis=1, mode="wrap")
    waves = [np.sign(np.cos(2 * np.pi * times / period)) for period in (np.inf, 40, 10)]
    runs = np.array([calm] * (2 * len(waves) + 1))
    runs[1:, :, :KICKED_ROWS] = np.array([*waves, *np.negative(waves)])[:, None]
    trial = replace(
        data,
        signals=np.hstack(list(runs)),
        targets=np.zeros((1, len(runs) * ROWS)),
        noise=np.zeros(len(runs) * ROWS + SEEDS, np.float32),
        ages=np.tile(np.arange(ROWS, dtype=np.int32), len(runs)),
    )
    outputs = Fit.of(fit.network, trial, 0).outputs.reshape(len(runs), ROWS)[:, -ROWS // 5 :]
    return bool(np.abs(outputs - outputs[0]).max() < 1e-3)


def snapped(fit: Fit, readout: Reals) -> Network:
    """With weights near these that 16 bits hold, erring where the loop magnifies it least."""
    network, constant = replace(fit.network, readout=readout), fit.network.first - 1
    order = np.r_[constant, :constant, network.first : network.nodes]
    weights, unit = network.readout[0, order], 2.0 ** _shift(network)
    factor = np.asarray(np.linalg.qr(fit.features.factor[:, order], mode="r"))
    gram = factor[1:, 1:].T @ factor[1:, 1:]
    rounded = nearest_integers(
        weights[1:] * unit, cholesky(gram + STEADYING * np.diag(np.diag(gram)))
    )
    rounded = rounded.clip(*signed_range(WEIGHT_BITS))
    bias = weights[0] + factor[0, 1:] @ (weights[1:] - rounded / unit) / factor[0, 0]
    return replace(network, readout=np.insert(rounded / unit, constant, bias)[None])


def _shift(network: Network) -> int:
    sizes = np.abs(network.readout[0])
    sizes[network.first - 1] *= ONE / 2 ** (BIAS_BITS - WEIGHT_BITS)
    return int(np.clip(WEIGHT_BITS - 1 - np.log2(1.03 * sizes.max() + 1e-9), 0, 20))


def closed_readout(fit: Fit, nodes: Ints, core: Callable[[Readout], Forecaster]) -> Readout:
    """The integer readout of a snapped fit, for the `core` whose nodes are these of its network.

    Gauss-Newton steps on the chip's own states, of the bias or of every weight, make up for what
    rounding has changed.
    """
    data, constant, network, trials = fit.data, fit.network.first - 1, fit.network, []
    for step in ("bias", "weights", "bias", None):
        weights = network.readout[0] * 2 ** (shift := _shift(network))
        bias = np.rint(weights[constant] * ONE + 2**shift / 2 - 0.5).astype(int)
        rounded = np.rint(weights[nodes]).astype(int)
        chip = core(Readout(weights=[rounded], biases=[bias], shifts=[shift]))
        rows = np.rint(data.signals[: chip.inputs].T * ONE).astype(np.int32)
        trace = chip.model().run(rows, end_marks(data.ages), states=True)
        exact = fit.activity._replace(states=fit.states.copy())
        exact.states[nodes] = trace.states.T / np.float32(ONE)
        fit = replace(fit, network=network, activity=exact, outputs=trace.outputs.T / ONE)
        trials.append((np.mean(fit.errors**2), chip.readout))
        readout = network.readout.copy()
        if step == "bias":
            effect = fit.effects(fit.states[[constant]])[0].astype(float)
            readout[0, constant] += effect @ fit.errors[0] / (effect @ effect)
            network = replace(network, readout=readout)
        elif step == "weights":
            readout += fit.features.solve(fit.errors, -readout)
            network = snapped(fit, readout)
    return min(trials, key=lambda trial: trial[0])[1]


def refitted(core: Forecaster, data: Windows, least_penalty: float) -> Readout:
    """A new readout for a core that feeds its output back, if one is better on these rows."""
    network = _as_network(core)
    starts = Fit.of(network, data, least_penalty), Fit.forced(network, data, 1e-8)
    fit = min(filter(forgets, starts), key=lambda fit: fit.costs[0], default=starts[0])
    for _ in range(REFIT_STEPS):
        fit = replace(fit, penalty=max(readout_penalty(fit), least_penalty))
        if not forgets(step := fit.improved(fit.network)):
            break
        fit = step
    nodes = np.delete(np.arange(network.nodes), network.first - 1)
    fit = Fit.of(snapped(fit, fit.network.readout), data, fit.penalty)
    return closed_readout(fit, nodes, lambda readout: core.replace(readout=readout))


def _as_network(core: Forecaster) -> Network:
    r, readout = core.network, core.readout
    assert r
    taps = [(c, 0) for c in range(r.channels)]
    for source in r.delays:
        taps.append((taps[source][0], taps[source][1] + 1))
    weights, biases, leaks = real_neurons(r)
    sources = r.sources + (r.sources >= r.first_active)
    neurons = Neurons.plain(sources, r.lags.copy(), weights, r.activations.copy())
    neurons.biases[:], neurons.leaks[:], neurons.products[:] = biases, leaks, r.is_product
    real = np.insert(readout.weights * 1.0, r.first_active, readout.biases / ONE, axis=1)
    tables = (r.tables / ONE).astype(np.float32)
    neurons.noise[:] = rounding_for(r.arithmetic).noise[0]
    neurons.seeds[:] = np.random.default_rng(0).integers(SEEDS, size=neurons.size)
    return Network(np.array(taps), True, tables, neurons, real / 2.0 ** readout.shifts[0])
