"""Adapting a reservoir to its input with no targets. The wiring stays; the numbers change.

The first two rules take batch steps, each from a bit-exact run of the rounded reservoir.
"""

from typing import Any

import numpy as np

from bitpond.learn.training_set import TrainingSet
from bitpond.model import Reservoir, Stdp
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN, Neurons, real_neurons, with_neurons

from .wiring import unread

ROUNDS = 20
MAX_ROWS = 3000
TARGET_DEVIATION = 0.4
MOST_AMPLIFICATION = 1.5
"""Intrinsic plasticity raises no gain by more: the reservoir would turn chaotic."""


def intrinsic_plasticity(reservoir: Reservoir, rows: Ints, marks: Ints) -> Reservoir:
    """Move each neuron's gain and bias until its state has mean 0 and `TARGET_DEVIATION`."""
    weights, biases, leaks = real_neurons(reservoir)
    most = np.minimum(MOST_AMPLIFICATION, MAX_GAIN / (np.abs(weights).sum(axis=1) + 1e-6))
    scales = np.ones(len(biases))
    for _ in range(ROUNDS):
        states = _states(reservoir, rows, marks)[:, reservoir.first_active :]
        ratios = (TARGET_DEVIATION / (states.std(axis=0) + 1e-6)).clip(0.5, 2)
        scales = np.minimum(scales * np.sqrt(ratios), most)
        biases = (biases - 0.5 * states.mean(axis=0)).clip(-MAX_BIAS, MAX_BIAS)
        reservoir = with_neurons(reservoir, Neurons(weights * scales[:, None], biases, leaks))
    return reservoir


def decorrelated(reservoir: Reservoir, rows: Ints, marks: Ints) -> Reservoir:
    """Anti-Hebbian descent on the squared correlations between neurons.

    A neuron's synapses share out their total |weight| anew; those of weight 0 stay unused.
    """
    r, (weights, biases, leaks), tried = reservoir, real_neurons(reservoir), []
    totals, used = np.abs(weights).sum(axis=1, keepdims=True), weights != 0
    for _ in range(ROUNDS):
        states = _states(r, rows, marks)
        own = states[:, r.first_active :]
        standard = (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6)
        correlations = standard.T @ standard / len(own) - np.eye(len(weights))
        tried.append((np.mean(correlations**2), r))
        # What each neuron shares with the others, less what only rescales it.
        shared = standard @ correlations - standard * (correlations**2).sum(axis=0)
        both = np.hstack([states[1:], states[:-1]])
        taps = (r.sources + r.lags * r.nodes).T
        slopes = np.column_stack([(shared[1:] * both[:, tap]).sum(axis=0) for tap in taps]) * used
        weights = weights - 0.1 * totals * slopes / (np.abs(slopes).sum(1, keepdims=True) + 1e-12)
        weights *= totals / (np.abs(weights).sum(axis=1, keepdims=True) + 1e-9)
        r = with_neurons(r, Neurons(weights, biases, leaks))
    return min(tried, key=lambda pair: pair[0])[1]


def adapted(reservoir: Reservoir, rule: Stdp, training: TrainingSet) -> Reservoir:
    """A reservoir after STDP has run over a training set's inputs."""
    model: Any = unread(reservoir).replace(stdp=rule).model()
    model.run(training.rows, training.marks)
    return model.learnt().reservoir


def _states(reservoir: Reservoir, rows: Ints, marks: Ints) -> Floats:
    return reservoir_states(reservoir, rows[:MAX_ROWS], marks[:MAX_ROWS]) / np.float64(2**15)
