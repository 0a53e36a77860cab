"""How many past samples a design keeps in delay neurons."""

import numpy as np

from bitpond.learn.readout.fit import filter_errors
from bitpond.learn.readout.ridge import Moments
from bitpond.learn.training_set import TrainingSet
from bitpond.model import Fixed
from bitpond.model.core.kernel import reservoir_states

from .wiring import delay_reservoir

USUAL_DEPTH = 19
MOST_DELAYS = 400


def usual_depth(channels: int, neurons: int) -> int:
    """Up to 19 delay neurons in all. Few delays leave a grown network less to overfit."""
    return min(USUAL_DEPTH, neurons // 4) // channels


def filter_depth(training: TrainingSet, neurons: int) -> tuple[int, float]:
    """The depth that a linear filter wants, as for a long season, and its mean log error there."""
    channels, scored = training.rows.shape[1], training.scored
    usual = usual_depth(channels, neurons)
    deepest = min(neurons // 2, int(scored.sum()) // 10, MOST_DELAYS) // channels
    if deepest <= usual:
        return usual, np.inf
    line = delay_reservoir(Fixed(), channels, deepest)
    states = reservoir_states(line, training.rows, training.marks)
    moments = Moments(line.nodes).add(states[scored], training.targets[scored])
    errors = filter_errors(moments, line.nodes).min(axis=0)[channels - 1 :: channels]
    depths, losses = np.arange(usual, deepest + 1), np.log(errors[usual:]).mean(axis=1)
    # A step must pay for its neurons: little up to the usual depth, and more beyond it.
    costs = 0.002 * depths + 0.004 * channels * np.maximum(depths - USUAL_DEPTH, 0)
    best = (losses + costs).argmin()
    return int(depths[best]), float(losses[best])
