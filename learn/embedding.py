"""How many past samples a design keeps in delay neurons."""

import numpy as np

from bitpond.model import Fixed
from bitpond.model.runner import reservoir_states

from .lesson import Lesson
from .readout import filter_errors
from .ridge import Moments
from .wiring import delay_reservoir

USUAL_DEPTH = 19


def depths_to_try(lesson: Lesson, neurons: int) -> list[int]:
    """A line of up to 19 delay neurons in all, and a longer one if a linear filter gains by it.

    Few delays leave a grown network less to overfit, but a long season, for one, needs many.
    """
    channels, scored = lesson.rows.shape[1], lesson.scored
    usual = min(USUAL_DEPTH, neurons // 4) // channels
    deepest = min(neurons // 2 // channels, int(scored.sum()) // 10 // channels, 400 // channels)
    if deepest <= usual:
        return [usual]
    states = reservoir_states(
        delay_reservoir(Fixed(), channels, deepest), lesson.rows, lesson.marks
    )
    moments = Moments(states.shape[1]).add(states[scored], lesson.targets[scored])
    errors = filter_errors(moments, states.shape[1]).min(axis=0)[channels - 1 :: channels]
    depths = np.arange(usual, deepest + 1)
    # A step must pay for its neurons: little up to the usual depth, and more beyond it.
    costs = 0.002 * depths + 0.004 * channels * np.maximum(depths - USUAL_DEPTH, 0)
    return sorted({usual, int(depths[(np.log(errors[depths]).mean(axis=1) + costs).argmin()])})
