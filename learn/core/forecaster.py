"""Training a forecaster: a reservoir for the targets, and its readout."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.learn.delay.loop import random_loop
from bitpond.learn.growth.candidates import Repertoire
from bitpond.learn.growth.digits import Digits
from bitpond.learn.growth.feedback import closed_readout, refitted
from bitpond.learn.growth.forecasting import MOST_ROWS, Task, grow_network
from bitpond.learn.growth.quantisation import as_reservoir
from bitpond.learn.growth.rounding import rounding_for
from bitpond.learn.growth.windows import Windows
from bitpond.learn.network.adaptation import adapted
from bitpond.learn.network.echo_state import echo_state_network
from bitpond.learn.network.embedding import filter_depth, usual_depth
from bitpond.learn.network.wiring import contractive
from bitpond.learn.readout.digits import adder_price, with_few_digits
from bitpond.learn.readout.fit import PENALTIES, Choice, ReadoutFit, fit_readout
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
from bitpond.model import Backend, Fixed, Forecaster, Readout
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.network.spec import MAX_LAG
from bitpond.model.stages import reference
from bitpond.model.stages.spec import NONE

FORECASTING_LOOP = {"delay_frames": 1, "phi0": -np.pi / 4, "difference": 0}
"""Positive feedback of a gain near 1, which keeps the past for longest."""
LOOP_TRIALS: list[tuple[float, dict[str, Any]]] = [
    (rho, FORECASTING_LOOP | {"beta": beta, "tau": tau, "mismatch": mismatch})
    for rho in (0.04, 0.1, 0.25)
    for beta in (0.9, 1.0)
    for tau, mismatch in [(0.5, 3), (1.5, 7)]
]
EXCERPT_ROWS = 10_000
CLEAR_WIN = 10
"""A network whose error is this many times below the long filter's has no need of its delays."""


@dataclass(frozen=True)
class ForecasterFit:
    """A reservoir, its readout, and the I/Q pairs and outputs that give it further channels."""

    reservoir: AnyReservoir
    readout: ReadoutFit
    envelopes: tuple[tuple[int, int], ...] = ()
    output_feedback: tuple[int, ...] = ()
    adder_price: float = 0.0

    def core(self, readout: Readout) -> Forecaster:
        """A core that takes a training set's rows as they are."""
        inputs = self.reservoir.channels - len(self.envelopes) - len(self.output_feedback)
        return Forecaster(
            reservoir=self.reservoir,
            readout=readout,
            anchors=[NONE] * len(readout.weights),
            feedback=[NONE] * inputs,
            envelopes=self.envelopes,
            output_feedback=self.output_feedback,
        )


def fit_forecaster(
    training: TrainingSet,
    settings: ForecasterSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """All of a forecaster that lies between its input words and its output words."""
    if isinstance(settings.reservoir, LoopSettings):
        fit = _best_loop(training, settings.reservoir, settings.readout, rng, progress)
    elif settings.reservoir.wiring:
        fit = _random_network(training, settings.reservoir, settings, rng)
    else:
        fit = _grown_network(training, settings.reservoir, settings, rng, progress)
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
    if settings.few_digits:
        fit = with_few_digits(fit, adder_price(core.reservoir.neurons))
    return fit_mixture(seen(), core.gate, fit) if core.gate.nodes else fit


def refit_closed(core: Forecaster, training: TrainingSet, settings: ReadoutSettings) -> Readout:
    """The same for a core whose states depend on its readout, as its output is fed back."""
    rows = reference.before(core.before, core.words_of(training.rows), training.marks)[:, :-1]
    lead_in = len(rows) if len(rows) < MOST_ROWS else MAX_LAG
    data = Windows.of(replace(training, rows=rows), lead_in, MOST_ROWS)
    return refitted(core.bare.replace(differenced=()), data, settings.penalty or 0)


def _grown_network(
    training: TrainingSet,
    network: NetworkSettings,
    forecaster: ForecasterSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """A network that is grown and refined for the targets, with only the neurons that earn."""
    rounding, settings = rounding_for(network.arithmetic), forecaster.readout
    repertoire = Repertoire.serial(rounding, network.fan_in)
    if forecaster.parallel:
        if isinstance(network.arithmetic, Fixed):
            rounding = Digits(network.arithmetic, network.narrows)
        repertoire = Repertoire.parallel(rounding, network.fan_in)
    repertoire = replace(repertoire, most_products=network.products)
    if settings.headroom or network.products == 0:  # the chip's last multiplier may go to LMS
        repertoire = replace(repertoire, products=0)
    # These readouts draw on neurons that a plain one has no use for, and would upset a loop.
    plain = not (settings.headroom or settings.slow_features or settings.experts > 1)
    closable = plain and not (forecaster.forecasts_inputs or forecaster.parallel)
    task = Task(training, network, rounding, repertoire, settings.penalty or 0, closable, not plain)
    grown = grow_network(replace(task, trending=forecaster.trending), rng, progress)
    fit, training, rounding = grown.fit, grown.training, grown.rounding
    reservoir, nodes = as_reservoir(fit, rounding)
    stages = (grown.layout.envelopes, (0,) * fit.network.closed)
    result = _with_readout(reservoir, training, settings, *stages)
    if fit.network.closed:
        choices = [Choice(reservoir.nodes, max(fit.penalty, PENALTIES[0]))]
        readout = closed_readout(fit, nodes, result.core)
        return replace(result, readout=replace(result.readout, readout=readout, choices=choices))
    if plain and all(choice.size <= reservoir.linear_nodes for choice in result.readout.choices):
        line = as_reservoir(fit.moved(fit.network.keeping(np.zeros(0, int))), rounding)[0]
        return _with_readout(line, training, settings, *stages)
    return replace(result, adder_price=grown.adder_price)


def _random_network(
    training: TrainingSet,
    network: NetworkSettings,
    settings: ForecasterSettings,
    rng: np.random.Generator,
) -> ForecasterFit:
    """An echo state network behind the usual delay line, or behind a longer one if better."""
    channels, excerpt = training.rows.shape[1], training.excerpt(EXCERPT_ROWS)
    own_matrices = network.wiring and network.wiring.matrices

    def attempt(depth: int) -> ForecasterFit:
        synapses = network.fan_in - 2 if settings.stdp else 1
        r = echo_state_network(network, excerpt.rows, excerpt.marks, depth, rng, synapses)
        if settings.stdp:
            r = adapted(r if own_matrices else contractive(r), settings.stdp, excerpt)
        return _with_readout(r, training, settings.readout)

    if own_matrices or network.embedding is not None:
        return attempt(network.depth(channels))
    usual = usual_depth(channels, network.neurons)
    longer, filter_loss = filter_depth(excerpt, network.neurons)
    attempts = [attempt(usual)]
    if longer > usual and attempts[0].readout.held_out_loss > filter_loss - np.log(CLEAR_WIN):
        attempts.append(attempt(longer))
    return min(attempts, key=lambda fit: fit.readout.held_out_loss)


def _best_loop(
    training: TrainingSet,
    settings: LoopSettings,
    readout: ReadoutSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> ForecasterFit:
    """The best of some delay loops on the held-out rows."""
    excerpt, tried = training.excerpt(EXCERPT_ROWS), []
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
    r: AnyReservoir,
    training: TrainingSet,
    settings: ReadoutSettings,
    envelopes: tuple[tuple[int, int], ...] = (),
    output_feedback: tuple[int, ...] = (),
) -> ForecasterFit:
    seen = batches(Pool(r), training.widened(envelopes, output_feedback), r.nodes)
    readout = fit_readout(seen, r.linear_nodes, settings.penalty, settings.headroom)
    return ForecasterFit(r, readout, envelopes, output_feedback)


def _final_readout(
    fit: ForecasterFit, training: TrainingSet, settings: ReadoutSettings
) -> ReadoutFit:
    """The readout of slow features, or the mixture, where the settings ask for one."""
    r, single, training = fit.reservoir, fit.readout, training.widened(fit.envelopes)
    if settings.slow_features:
        seen = batches(Pool(r), training, r.nodes)
        return slow_readout(seen, single, settings.slow_features, settings.headroom)
    if settings.experts == 1:
        price = fit.adder_price or adder_price(r.neurons)
        return with_few_digits(single, price) if settings.few_digits else single
    excerpt = training.excerpt(EXCERPT_ROWS)
    shaping = excerpt.scored & ~excerpt.held_out
    states = reservoir_states(r, excerpt.rows, excerpt.marks)[shaping]
    gate = choose_gate(states, excerpt.targets[shaping], single.readout, settings.experts)
    return fit_mixture(batches(Pool(r), training, r.nodes), gate, single)
