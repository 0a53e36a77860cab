"""Training a forecaster: a reservoir for the targets, and its readout."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.learn.delay.loop import random_loop
from bitpond.learn.growth import grow as growth
from bitpond.learn.growth.candidates import Proposer
from bitpond.learn.network.adaptation import adapted
from bitpond.learn.network.echo_state import echo_state_network
from bitpond.learn.network.embedding import filter_depth, usual_depth
from bitpond.learn.network.wiring import contractive
from bitpond.learn.readout.fit import ReadoutFit, fit_readout
from bitpond.learn.readout.mixture import choose_gate, fit_mixture
from bitpond.learn.readout.slow import slow_readout
from bitpond.learn.settings import (
    SEARCH_NEURONS,
    ForecasterSettings,
    LoopSettings,
    NetworkSettings,
    Progress,
    ReadoutSettings,
)
from bitpond.learn.training_set import TrainingSet, batches
from bitpond.model import Backend, Forecaster
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.core.reservoir_core import AnyReservoir

FORECASTING_LOOP = {"delay_frames": 1, "phi0": -np.pi / 4, "difference": 0}
"""Positive feedback of a gain near 1, which keeps the past for longest."""
LOOP_TRIALS: list[tuple[float, dict[str, Any]]] = [
    (rho, FORECASTING_LOOP | {"beta": beta, "tau": tau, "mismatch": mismatch})
    for rho in (0.04, 0.1, 0.25)
    for beta in (0.9, 1.0)
    for tau, mismatch in [(0.5, 3), (1.5, 7)]
]
CLEAR_WIN = 10
"""A network whose error is this many times below the long filter's has no need of its delays."""


@dataclass(frozen=True)
class ForecasterFit:
    """A reservoir, its readout, and the outputs that it reads back as further channels."""

    reservoir: AnyReservoir
    readout: ReadoutFit
    output_feedback: tuple[int, ...] = ()


def fit_forecaster(
    training: TrainingSet,
    settings: ForecasterSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """All of a forecaster that lies between its input words and its output words."""
    if isinstance(settings.reservoir, LoopSettings):
        fit = _best_loop(training, settings.reservoir, settings.readout, rng, progress)
    else:
        fit = _best_network(training, settings.reservoir, settings, rng, progress)
    return replace(fit, readout=_final_readout(fit, training, settings.readout))


def refit_readout(
    core: Forecaster, backend: Backend, training: TrainingSet, settings: ReadoutSettings
) -> ReadoutFit:
    """A new readout for the states that a back end gives. The training set has the core's rows."""

    def seen() -> Any:
        backend.reset()
        return batches(backend, training, core.reservoir.nodes)

    fit = fit_readout(seen(), core.reservoir.linear_nodes, settings.penalty, settings.headroom)
    if settings.slow_features:
        fit = slow_readout(seen(), fit, settings.slow_features, settings.headroom)
    return fit_mixture(seen(), core.gate, fit) if core.gate.nodes else fit


def _best_network(
    training: TrainingSet,
    network: NetworkSettings,
    settings: ForecasterSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """A network behind the usual delay line, or behind a longer one if that is better."""
    channels, excerpt = training.rows.shape[1], training.excerpt(growth.MAX_ROWS)
    own_matrices = network.wiring and network.wiring.matrices

    def attempt(depth: int, surplus: float) -> ForecasterFit:
        if network.wiring:
            synapses = network.fan_in - 2 if settings.stdp else 1
            r = echo_state_network(network, excerpt.rows, excerpt.marks, depth, rng, synapses)
        else:
            proposer = Proposer(network.arithmetic, channels, depth, network.fan_in, rng)
            r = growth.grow(proposer, excerpt, network.neurons, surplus, progress)
        if settings.stdp:
            r = adapted(r if own_matrices else contractive(r), settings.stdp, excerpt)
        return _with_readout(r, training, settings.readout)

    if own_matrices or network.embedding is not None:
        return attempt(network.depth(channels), growth.SURPLUS)
    usual = usual_depth(channels, network.neurons)
    longer, filter_loss = filter_depth(excerpt, network.neurons)
    attempts = [attempt(usual, growth.SURPLUS)]
    if longer > usual and attempts[0].readout.held_out_loss > filter_loss - np.log(CLEAR_WIN):
        attempts.append(attempt(longer, 0))
    return min(attempts, key=lambda fit: fit.readout.held_out_loss)


def _best_loop(
    training: TrainingSet,
    settings: LoopSettings,
    readout: ReadoutSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """The best of some delay loops on the held-out rows."""
    excerpt, tried = training.excerpt(growth.MAX_ROWS), []
    for number, (rho, usual) in enumerate(LOOP_TRIALS, 1):
        dynamics = {**usual, **settings.dynamics}
        trial = replace(settings, input_scaling=rho * settings.input_scaling, dynamics=dynamics)
        small = replace(trial, neurons=min(trial.neurons, SEARCH_NEURONS))
        loop = random_loop(small, training.rows, rng)
        tried.append((_with_readout(loop, excerpt, readout).readout.held_out_loss, trial, loop))
        progress(number / (len(LOOP_TRIALS) + 1))
    _, trial, loop = min(tried, key=lambda entry: entry[0])
    if trial.neurons > SEARCH_NEURONS:
        loop = random_loop(trial, training.rows, rng)
    return _with_readout(loop, training, readout)


def _with_readout(
    r: AnyReservoir, training: TrainingSet, settings: ReadoutSettings
) -> ForecasterFit:
    seen = batches(Pool(r), training, r.nodes)
    return ForecasterFit(r, fit_readout(seen, r.linear_nodes, settings.penalty, settings.headroom))


def _final_readout(
    fit: ForecasterFit, training: TrainingSet, settings: ReadoutSettings
) -> ReadoutFit:
    """The readout of slow features, or the mixture, where the settings ask for one."""
    r, single = fit.reservoir, fit.readout
    if settings.slow_features:
        seen = batches(Pool(r), training, r.nodes)
        return slow_readout(seen, single, settings.slow_features, settings.headroom)
    if settings.experts == 1:
        return single
    excerpt = training.excerpt(growth.MAX_ROWS)
    shaping = excerpt.scored & ~excerpt.held_out
    states = reservoir_states(r, excerpt.rows, excerpt.marks)[shaping]
    gate = choose_gate(states, excerpt.targets[shaping], single.readout, settings.experts)
    return fit_mixture(batches(Pool(r), training, r.nodes), gate, single)
