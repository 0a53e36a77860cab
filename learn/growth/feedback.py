"""What a network needs whose output is fed back: a check that it forgets, and its own readout."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bitpond.learn.readout.fit import integer_readout
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model import Forecaster, Mark, Readout
from bitpond.model.base.spec import Ints
from bitpond.model.network.definition import ONE
from bitpond.model.network.matrices import real_neurons

from .fit import Fit
from .network import Network, Neurons
from .refinement import readout_penalty
from .rounding import rounding_for
from .windows import SEEDS, Windows

ROWS, KICKED_ROWS = 1500, 100
READOUT_STEPS, REFIT_STEPS = 3, 5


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


def closed_readout(fit: Fit, nodes: Ints, core: Callable[[Readout], Forecaster]) -> Readout:
    """An integer readout for the `core` whose nodes are these of a fit's network.

    Gauss-Newton steps on the chip's own states make up for what rounding has changed.
    """
    data, trials = fit.data, []
    marks = np.where(np.roll(data.ages, -1), 0, Mark.END_SEQUENCE).astype(np.uint8)
    probes = data.fitted[:: len(data.fitted) // 10_000 + 1]
    for _ in range(READOUT_STEPS):
        weights, states = fit.network.readout[0], fit.states[nodes][:, probes].T * np.float64(ONE)
        wanted = states @ weights[nodes, None] + ONE * weights[fit.network.first - 1]
        ridge = Ridge(Moments(len(nodes)).add(states, wanted), 0.01, weights[nodes, None])
        chip = core(integer_readout([(ridge, len(nodes))]))
        rows = np.rint(data.signals[: chip.inputs].T * ONE).astype(np.int32)
        trace, exact = chip.model().run(rows, marks, states=True), fit.states.copy()
        exact[nodes] = trace.states.T / ONE
        activity = fit.activity._replace(states=exact)
        fit = replace(fit, activity=activity, outputs=trace.outputs.T / ONE)
        trials.append((np.mean(fit.errors**2), chip.readout))
        step = fit.features.solve(fit.errors, -fit.network.readout)
        fit = replace(fit, network=replace(fit.network, readout=fit.network.readout + step))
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
