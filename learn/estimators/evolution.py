"""Evolving one small reservoir for a family of tasks, each of which gets only its own readout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitpond.learn.readout.fit import FULL_POWER
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.learn.settings import Progress
from bitpond.learn.training_set import TrainingSet
from bitpond.model import InputError, Reservoir
from bitpond.model.base.spec import Floats, check_count
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN, Neurons, real_neurons, with_neurons

from .base import one_thread
from .regressor import ReservoirRegressor

MAX_ROWS = 1500
PENALTY = 1e-6


@one_thread
def evolve(
    tasks: Sequence[tuple[Any, Any]],
    generations: int = 2000,
    *,
    progress: Progress = lambda share: None,
    **settings: Any,
) -> ReservoirRegressor:
    """An unfitted estimator whose matrices suit tasks like these, each an (X, y) pair.

    `settings` describe the random reservoir to start from; 40 neurons unless they say otherwise.
    Each generation mutates a neuron or two, and keeps the change if the tasks' mean log error on
    their held-out rows does not rise.
    """
    check_count("generations", generations, 0, 10**7)
    start = ReservoirRegressor(n_neurons=40, wiring="random").set_params(**settings)
    if not len(tasks) or start.wiring == "grown" or start.embedding:
        raise InputError("evolution needs at least one task, random wiring and no embedding")
    start.embedding, rng = 0, start._rng()
    training_sets = [start.training_set(x, y, rng)[0].excerpt(MAX_ROWS) for x, y in tasks]
    if len({training.rows.shape[1] for training in training_sets}) > 1:
        raise InputError("the tasks must all have the same number of inputs")
    best = start.fit(*tasks[0]).design_.core.reservoir
    least = _loss(best, training_sets)
    for generation in range(generations):
        child = _mutated(best, rng)
        if (loss := _loss(child, training_sets)) <= least:
            best, least = child, loss
        progress((generation + 1) / generations)
    return ReservoirRegressor(**start.get_params() | _matrices(best))


def _loss(reservoir: Reservoir, training_sets: list[TrainingSet]) -> float:
    losses = []
    for training in training_sets:
        states, judged = (
            reservoir_states(reservoir, training.rows, training.marks),
            training.held_out,
        )
        fitted = training.scored & ~judged
        moments = Moments(reservoir.nodes).add(states[fitted], training.targets[fitted])
        ridge = Ridge(moments, PENALTY * FULL_POWER)
        errors = ridge.errors_by_size(states[judged], training.targets[judged])[-1]
        losses.append(np.log(errors + 1).mean())
    return float(np.mean(losses))


def _mutated(r: Reservoir, rng: np.random.Generator) -> Reservoir:
    (weights, biases, leaks), sources = real_neurons(r), r.sources.copy()
    for neuron in rng.integers(0, r.neurons, rng.integers(1, 3)):
        size = 0.3 * np.exp(rng.normal())
        weights[neuron] += size * rng.normal(size=r.fan_in) * np.abs(weights[neuron]).mean()
        weights[neuron] *= min(1, MAX_GAIN / 2 / (np.abs(weights[neuron]).sum() + 1e-9))
        biases[neuron] = np.clip(biases[neuron] + 0.5 * size * rng.normal(), -MAX_BIAS, MAX_BIAS)
        if rng.random() < 0.2:
            leaks[neuron] = np.clip(leaks[neuron] * np.exp(rng.normal()), 0.05, 1)
        if rng.random() < 0.3 and (source := rng.integers(r.nodes)) not in sources[neuron]:
            sources[neuron, rng.integers(r.fan_in)] = source
    rewired = r.replace(sources=sources, lags=sources >= r.channels)
    return with_neurons(rewired, Neurons(weights, biases, leaks))


def _matrices(r: Reservoir) -> dict[str, Floats]:
    (weights, biases, leaks), matrix = real_neurons(r), np.zeros((r.neurons, r.nodes))
    np.add.at(matrix, (np.arange(r.neurons)[:, None], r.sources), weights)
    # Two synapses from one source may all but cancel, and no slot is that narrow.
    matrix[
        np.abs(matrix) < np.abs(matrix).sum(1, keepdims=True) / r.arithmetic.weight_unit * 0.99
    ] = 0
    inputs, recurrent = np.split(matrix, [r.channels], axis=1)
    return {"W": recurrent, "W_in": inputs, "bias": biases, "leak": leaks}
