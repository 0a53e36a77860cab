"""What a detector makes of one sequence's states. The compiled model is tested against it."""

import numpy as np

from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.network.arithmetic import STATE_BITS

from .spec import (
    BIAS_FEATURE,
    ENERGY_SHIFT,
    MEAN_FRACTION,
    RESIDUAL_SHIFT,
    Alarm,
    Detector,
    Monitor,
)


def residuals(core: Detector, states: Ints) -> Ints:
    """[step, residual], saturated to 16 bits."""
    sums = (states[:, core.nodes] * core.weights).sum(axis=2) + core.biases * BIAS_FEATURE
    return np.asarray(sums >> RESIDUAL_SHIFT).clip(*signed_range(STATE_BITS))


def readings(monitor: Monitor, own: Ints) -> Ints:
    """A monitor's reading at each step, from its own residuals."""
    means, energies = np.zeros(monitor.residuals, np.int64), np.zeros(len(own), np.int64)
    for step in range(monitor.settling, len(own)):
        means += (own[step] << MEAN_FRACTION) - means >> monitor.smoothing
        energies[step] = ((means >> MEAN_FRACTION) ** 2 >> ENERGY_SHIFT).sum()
    return energies - monitor.offset


def alarms(alarm: Alarm, scores: Ints) -> Ints:
    """1 at each step that raises the alarm."""
    raised = np.zeros(len(scores), np.int64)
    for step in np.flatnonzero(scores > alarm.threshold):
        raised[step] = not raised[max(0, step - alarm.hold_off) : step].any()
    return raised


def answers(core: Detector, states: Ints) -> Ints:
    """The output rows."""
    parts = np.split(residuals(core, states), core.ends[:-1], axis=1)
    each = np.column_stack(list(map(readings, core.monitors, parts)))
    each[-1, [core.skips_last and monitor.settling > 0 for monitor in core.monitors]] = 0
    scores = each.max(axis=1).clip(0)
    return np.column_stack([scores, alarms(core.alarm, scores)])
