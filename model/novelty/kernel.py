"""The detector's model: a compiled reservoir, and then its monitors a block of steps at a time."""

from typing import Any

import numpy as np

from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Ints
from bitpond.model.core.backend import Backend
from bitpond.model.network.definition import ONE
from bitpond.model.network.kernel import advance, clear
from bitpond.model.network.plan import Plan, plan
from bitpond.model.ports import Mark, Trace

from .spec import BIAS_FEATURE, ENERGY_SHIFT, MEAN_FRACTION, RESIDUAL_SHIFT, Detector

END_SEQUENCE = int(Mark.END_SEQUENCE)
STEP, QUIET = range(2)


class DetectorModel(Backend):
    """The bit-exact model of a `Detector`."""

    def __init__(self, core: Detector) -> None:
        super().__init__(core.ports)
        assert core.network
        self._core, self._plan = core, plan(core.network)
        monitors = [
            (end, own.smoothing, own.settling, own.offset)
            for own, end in zip(core.monitors, core.ends, strict=True)
        ]
        self._parts = (core.nodes, core.weights, core.biases, np.array(monitors))
        self.reset()

    def reset(self) -> None:
        clear(self._plan)
        self._memory = np.zeros(len(self._core.biases), np.int64), np.zeros(2, np.int64)

    def learnt(self) -> Detector:
        return self._core

    def readings(self, rows: Ints, marks: Ints) -> Ints:
        """Run some rows, and return each monitor's reading in place of the answers."""
        return self._detect(rows, marks, states=False)[0]

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        return self._detect(rows, marks, states)[1]

    def _detect(self, rows: Ints, marks: Ints, states: bool) -> tuple[Ints, Trace]:
        trace, alarm = self.empty_trace(marks, states), self._core.alarm
        readings = np.zeros((len(rows), len(self._core.monitors)), np.int64)
        given, limits = (
            (rows.astype(np.int16), marks),
            (alarm.threshold, alarm.hold_off, self._core.skips_last),
        )
        _detect(self._plan, self._parts, limits, self._memory, *given, readings, *trace)
        return readings, trace


@compiled
def _detect(
    p: Plan,
    parts: Any,
    limits: tuple[int, int, bool],
    memory: Any,
    rows: Ints,
    marks: Ints,
    readings: Ints,
    outputs: Ints,
    recorded: Ints,
) -> None:
    (means, clock), (threshold, hold_off, skips_last), start = memory, limits, 0
    spare = np.empty((min(p.room, len(rows)), p.nodes), np.int16)
    while start < len(rows):
        end = start + 1
        while end < min(start + p.room, len(rows)) and not marks[end - 1] & END_SEQUENCE:
            end += 1
        states = recorded[start:end] if len(recorded) else spare[: end - start]
        advance(p, rows[start:end], states)
        _read(parts, means, clock[STEP], states.T.copy(), readings[start:end])
        for g in range(len(parts[-1]) if skips_last and marks[end - 1] & END_SEQUENCE else 0):
            readings[end - 1, g] *= not parts[-1][g, 2]
        for t in range(start, end):
            outputs[t, 0] = max(0, readings[t].max())
            outputs[t, 1] = outputs[t, 0] > threshold and not clock[QUIET]
            clock[QUIET] = hold_off if outputs[t, 1] else max(clock[QUIET] - 1, 0)
        clock[STEP] += end - start
        if marks[end - 1] & END_SEQUENCE:
            means[:], clock[:] = 0, 0
            clear(p)
        start = end


@compiled
def _read(parts: Any, means: Ints, step: int, states: Ints, readings: Ints) -> None:
    """Fill in a block's readings from its [node, step] states."""
    (nodes, weights, biases, monitors), first = parts, 0
    sums = np.empty(len(readings), np.int64)
    for g in range(len(monitors)):
        last, smoothing, settling, offset = monitors[g]
        energies = np.full(len(sums), -offset)
        for k in range(first, last):
            sums[:] = biases[k] * BIAS_FEATURE
            for j in range(nodes.shape[1]):
                column, weight = states[nodes[k, j]], np.int16(weights[k, j])
                for t in range(len(sums)):
                    sums[t] += np.int32(np.int32(weight) * np.int32(column[t]))
            mean = means[k]
            for t in range(max(0, settling - step), len(sums)):
                residual = min(max(sums[t] >> RESIDUAL_SHIFT, -ONE), ONE - 1)
                mean += (residual << MEAN_FRACTION) - mean >> smoothing
                energies[t] += (mean >> MEAN_FRACTION) ** 2 >> ENERGY_SHIFT
            means[k] = mean
        readings[:, g], first = energies, last
