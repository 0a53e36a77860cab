"""The model's back ends: the compiled reservoir with what stands before and after it."""

from typing import Any

import numpy as np
from numba import uint64
from numba.extending import overload

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.delay.kernel import LoopPlan, advance_loop, loop_plan
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.network.definition import ONE
from bitpond.model.network.kernel import Plan, advance, plan
from bitpond.model.readout.kernel import adapt_readout
from bitpond.model.stdp.kernel import adapt_synapses, forget, spiking

from .backend import Backend
from .classifier import POOLED_BITS, STEP_FEATURE, Classifier
from .forecaster import Forecaster
from .ports import Mark, Trace
from .reservoir_core import AnyReservoir

END_SEGMENT, END_SEQUENCE, FEED_BACK, FREEZE_SYNAPSES, FREEZE_READOUT = map(int, Mark)


def _planned(reservoir: AnyReservoir) -> Any:
    return loop_plan(reservoir) if isinstance(reservoir, DelayLoop) else plan(reservoir)


def _advance(p: Any, window: Ints) -> None:
    """One step of either sort of reservoir. Numba picks which as it compiles the caller."""
    raise NotImplementedError


@overload(_advance, inline="always")
def _advance_for(p, window):  # type: ignore[no-untyped-def]
    if p.instance_class is LoopPlan:
        return lambda p, window: advance_loop(p, window)
    return lambda p, window: advance(p, window)


class ForecasterModel(Backend):
    """The bit-exact model of a `Forecaster`."""

    def __init__(self, core: Forecaster) -> None:
        super().__init__(core.ports)
        self._plan = _planned(core.reservoir)
        differenced = np.isin(np.arange(core.reservoir.channels), core.differenced)
        self._wiring = (differenced, np.array(core.anchors), np.array(core.feedback))
        self._gate = tuple(np.array(v, np.int64) for v in (core.gate.nodes, core.gate.thresholds))
        self._core, readout = core, core.readout
        self._readout = (readout.weights.astype(np.int16), readout.biases.copy(), readout.shifts)
        self._lms = (
            (core.lms.residues.copy(), core.lms.shift) if core.lms else (np.zeros((0, 0), int), 0)
        )
        self.reset()

    def reset(self) -> None:
        self._memory = (
            self._plan.window(),
            np.zeros(self._plan.channels, np.int64),
            np.zeros(self.ports.output_words, np.int64),
            np.zeros(1, np.bool_),
            spiking(self._core.stdp, self.ports.states),
        )

    def learnt(self) -> Forecaster:
        core, (weights, biases, _) = self._core, self._readout
        return core.replace(
            reservoir=core.reservoir.replace(weights=self._plan.weights)
            if core.stdp
            else core.reservoir,
            readout=core.readout.replace(weights=weights, biases=biases),
            lms=core.lms and core.lms.replace(residues=self._lms[0]),
        )

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        trace, limit = self.ports.empty_trace(marks, states), 1 << self._core.word_bits - 1
        parts = (self._wiring, self._gate, self._readout, self._lms, self._memory)
        _forecast(
            self._plan,
            self._plan if self._core.network else None,
            parts,
            limit,
            rows,
            marks,
            *trace,
        )
        return trace


@compiled
def _forecast(
    p: Any,
    network: Plan | None,
    parts: Any,
    limit: int,
    rows: Ints,
    marks: Ints,
    outputs: Ints,
    states: Ints,
) -> None:
    (differenced, anchors, feedback), (gate_nodes, thresholds) = parts[:2]
    (weights, biases, shifts), (residues, rate), memory = parts[2:]
    window, words, last_outputs, started, spikes = memory
    for t in range(len(rows)):
        if started[0] and not marks[t] & (FEED_BACK | FREEZE_READOUT):
            for m in range(len(residues)):
                adapt_readout(
                    weights, biases, residues, m, window, rows[t, m] - last_outputs[m], rate
                )
        for c in range(p.channels):
            fed = marks[t] & FEED_BACK and feedback[c] >= 0
            word = last_outputs[feedback[c]] if fed else rows[t, len(residues) + c]
            change = word - words[c] if started[0] else 0
            window[p.nodes + c] = min(max(change if differenced[c] else word, -ONE), ONE - 1)
            words[c] = word
        _step(p, window, states, t)
        expert = 0
        for g in range(len(gate_nodes)):
            expert += (window[gate_nodes[g]] > thresholds[g]) << g
        for m in range(len(anchors)):
            total, r = np.int64(0), expert * len(anchors) + m
            for n in range(p.nodes):
                total += np.int32(weights[r, n]) * np.int32(window[n])
            value = (total + biases[r] >> shifts[r]) + (words[anchors[m]] if anchors[m] >= 0 else 0)
            outputs[t, m] = last_outputs[m] = min(max(value, -limit), limit - 1)
        if network is not None and spikes.chances.size:
            adapt_synapses(network, spikes, window, marks[t] & FREEZE_SYNAPSES != 0)
        started[0] = not marks[t] & END_SEQUENCE
        if not started[0]:
            window[:] = 0
            last_outputs[:] = 0
            forget(spikes)


@inlined
def _step(p: Any, window: Ints, states: Ints, t: int) -> None:
    """Advance, move the new states to the front of the window, and record them if asked to."""
    _advance(p, window)
    new = window[p.nodes :]
    for n in range(p.nodes):
        window[n] = new[n]
    if len(states):
        for n in range(p.nodes):
            states[uint64(t), n] = new[n]


class Pool:
    """A reservoir that sums its states over each segment of each sequence."""

    def __init__(self, reservoir: AnyReservoir, segments: int = 1, step_bits: int = 0) -> None:
        self._plan = _planned(reservoir)
        self._shape = (segments, reservoir.nodes + 1)
        self._most_steps = 1 << step_bits
        self.reset()

    def reset(self) -> None:
        """Forget the sequence under way."""
        self._memory = (
            self._plan.window(),
            np.zeros(self._shape, np.int64),
            np.zeros(1, np.int64),
        )

    def run(self, rows: Ints, marks: Ints, states: bool = False) -> Trace:
        """The sums of each sequence that ends among these rows, segment after segment."""
        rows = np.ascontiguousarray(rows, np.int32)
        pooled = np.empty((np.count_nonzero(marks & END_SEQUENCE), *self._shape), np.int64)
        recorded = np.empty((len(rows) * states, self._plan.nodes), np.int16)
        _pool(self._plan, self._most_steps, self._memory, rows, marks, pooled, recorded)
        return Trace(pooled.reshape(len(pooled), np.prod(self._shape)), recorded)


@compiled
def _pool(
    p: Any, most_steps: int, memory: Any, rows: Ints, marks: Ints, pooled: Ints, states: Ints
) -> None:
    window, sums, segment = memory
    ended = 0
    for t in range(len(rows)):
        for c in range(p.channels):
            window[p.nodes + c] = rows[t, c]
        _step(p, window, states, t)
        part = sums[segment[0]]
        if part[-1] < most_steps * STEP_FEATURE:
            for n in range(p.nodes):
                part[n] += window[n] >> STATE_BITS - POOLED_BITS
            part[-1] += STEP_FEATURE
        if marks[t] & END_SEQUENCE:
            for s, n in np.ndindex(sums.shape):
                pooled[ended, s, n], sums[s, n] = sums[s, n], 0
            window[:] = 0
            segment[0] = 0
            ended += 1
        elif marks[t] & END_SEGMENT:
            segment[0] = min(segment[0] + 1, len(sums) - 1)


class ClassifierModel(Backend):
    """The bit-exact model of a `Classifier`."""

    def __init__(self, core: Classifier) -> None:
        super().__init__(core.ports)
        self._pool = Pool(core.reservoir, core.segments, core.step_bits)
        self._core = core
        self._weights = np.hstack(list(core.weights))

    def reset(self) -> None:
        self._pool.reset()

    def learnt(self) -> Classifier:
        return self._core

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        pooled, recorded = self._pool.run(rows, marks, states)
        scores = pooled @ self._weights.T
        return Trace(np.column_stack([scores, scores.argmax(axis=1)]), recorded)


def reservoir_states(reservoir: AnyReservoir, rows: Ints, marks: Ints) -> Ints:
    """Every node's state after each row of 16-bit inputs, from reset."""
    return Pool(reservoir).run(rows, marks, states=True).states
