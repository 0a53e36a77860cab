"""The models of the forecaster and the classifier: a compiled reservoir between its stages."""

from typing import Any

import numpy as np
from numba.extending import overload

from bitpond.model.base.jit import borrowing, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.delay.kernel import LoopPlan, advance_loop, clear_loop, loop_plan
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.network.definition import ONE
from bitpond.model.network.kernel import advance, clear
from bitpond.model.network.plan import Plan, plan
from bitpond.model.ports import Mark, Trace
from bitpond.model.readout.kernel import adapt_readout
from bitpond.model.stages.spec import POOLED_BITS, STEP_FEATURE
from bitpond.model.stdp.kernel import adapt_synapses, forget, spiking

from .backend import Backend
from .forecaster import Forecaster
from .reservoir_core import AnyReservoir

END_SEGMENT, END_SEQUENCE, FEED_BACK, FREEZE_SYNAPSES, FREEZE_READOUT = map(int, Mark)


def _planned(r: AnyReservoir, stepwise: bool = False) -> Any:
    return loop_plan(r) if isinstance(r, DelayLoop) else plan(r, stepwise=stepwise)


def _advance(p: Any, inputs: Ints, states: Ints) -> None:
    """Some rows of either sort of reservoir. Numba picks which as it compiles the caller."""
    raise NotImplementedError


@overload(_advance, inline="always")
def _advance_for(p, inputs, states):  # type: ignore[no-untyped-def]
    run = advance_loop if p.instance_class is LoopPlan else advance
    return lambda p, inputs, states: run(p, inputs, states)


def _clear(p: Any) -> None:
    (clear_loop if isinstance(p, LoopPlan) else clear)(p)


@overload(_clear, inline="always")
def _clear_for(p):  # type: ignore[no-untyped-def]
    run = clear_loop if p.instance_class is LoopPlan else clear
    return lambda p: run(p)


@inlined
def _block_end(marks: Ints, start: int, most: int, opening: int) -> int:
    """Where a block stops: with its sequence, or before a row with an `opening` mark."""
    end, limit = start + 1, min(start + most, len(marks))
    while end < limit and not (marks[end - 1] & END_SEQUENCE or marks[end] & opening):
        end += 1
    return end


def _block(p: Any) -> tuple[Ints, Ints]:
    """Room for a block's inputs and states."""
    return np.zeros((p.room, p.channels), np.int16), np.zeros((p.room, p.nodes), np.int16)


class ForecasterModel(Backend):
    """The bit-exact model of a `Forecaster`."""

    def __init__(self, core: Forecaster) -> None:
        super().__init__(core.ports)
        self._core, readout, r = core, core.readout, core.network
        stepwise = bool(core.stdp or core.output_feedback)
        self._plan = p = _planned(core.reservoir, stepwise)
        self._limits = (1 if stepwise else p.room, 1 << core.word_bits - 1)
        self._stages = (
            np.array(core.feedback),
            np.isin(np.arange(core.inputs), core.differenced),
            np.array(core.envelopes, np.int64).reshape(-1, 2),
            np.array(core.output_feedback, np.int64),
            np.array(core.anchors),
        )
        gate = (np.array(v, np.int64) for v in (core.gate.nodes, core.gate.thresholds))
        self._readout = (
            readout.weights.astype(np.int16),
            readout.biases.copy(),
            readout.shifts,
            *gate,
        )
        none = np.zeros((0, 0), np.int64)
        self._learning = (
            *((core.lms.residues.copy(), core.lms.shift) if core.lms else (none, 0)),
            np.where(r.lags, r.sources, -1)[:, -2:].copy() if r else none,
        )
        self._block = (*_block(p), np.zeros((p.room, core.inputs), np.int64))
        self.reset()

    def reset(self) -> None:
        _clear(self._plan)
        self._memory = (
            np.zeros(self._core.inputs, np.int64),
            np.zeros(self.ports.states, np.int16),
            np.zeros(self.ports.output_words, np.int64),
            np.zeros(1, np.bool_),
            spiking(self._core.stdp, self.ports.states),
        )

    def learnt(self) -> Forecaster:
        core, r, (weights, biases) = self._core, self._core.reservoir, self._readout[:2]
        return core.replace(
            reservoir=r.replace(weights=self._plan.weights) if core.stdp else r,
            readout=core.readout.replace(weights=weights, biases=biases),
            lms=core.lms and core.lms.replace(residues=self._learning[0]),
        )

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        trace = self.empty_trace(marks, states)
        network = self._plan if self._core.network else None
        parts = (self._stages, self._readout, self._learning, self._memory, self._block)
        _forecast(self._plan, network, self._limits, parts, rows, marks, *trace)
        return trace


@borrowing
def _forecast(
    p: Any,
    network: Plan | None,
    limits: tuple[int, int],
    parts: Any,
    rows: Ints,
    marks: Ints,
    outputs: Ints,
    recorded: Ints,
) -> None:
    (most, limit), (stages, readout, (residues, rate, rivals), memory, block) = limits, parts
    (weights, biases, shifts, gate_nodes, thresholds), anchors = readout, stages[-1]
    (last_words, last_states, last_outputs, started, spikes), (inputs, spare, words) = memory, block
    start = 0
    while start < len(rows):
        end = _block_end(marks, start, most, FEED_BACK)
        count = end - start
        for n in range(count):
            for c in range(len(last_words)):
                words[n, c] = rows[start + n, len(residues) + c]
        _before(stages, memory, marks[start] & FEED_BACK, words, inputs, count)
        states = recorded[start:end] if len(recorded) else spare[:count]
        _advance(p, inputs[:count], states)
        for n in range(count):
            t, expert = start + n, 0
            if started[0] and not marks[t] & (FEED_BACK | FREEZE_READOUT):
                for m in range(len(residues)):
                    error, seen = rows[t, m] - last_outputs[m], states[n - 1] if n else last_states
                    adapt_readout(weights, biases, residues, m, seen, error, rate)
            for g in range(len(gate_nodes)):
                expert += (states[n, gate_nodes[g]] > thresholds[g]) << g
            for m in range(len(anchors)):
                total, r = np.int64(0), expert * len(anchors) + m
                for node in range(p.nodes):
                    total += np.int32(np.int32(weights[r, node]) * np.int32(states[n, node]))
                value = total + biases[r] >> shifts[r]
                value += words[n, anchors[m]] if anchors[m] >= 0 else 0
                outputs[t, m] = last_outputs[m] = min(max(value, -limit), limit - 1)
            started[0] = True
        for node in range(p.nodes if len(residues) else 0):
            last_states[node] = states[count - 1, node]
        if network is not None and spikes.chances.size:
            adapt_synapses(network, rivals, spikes, states[0], marks[start] & FREEZE_SYNAPSES != 0)
        if marks[end - 1] & END_SEQUENCE:
            started[0], last_outputs[:] = False, 0
            _clear(p)
            forget(spikes)
        start = end


@inlined
def _before(stages: Any, memory: Any, fed: Any, words: Ints, inputs: Ints, rows: int) -> None:
    """A block's `words` through the input stages. Only its first row may read outputs."""
    feedback, differenced, envelopes, output_feedback, _ = stages
    last_words, _, last_outputs, started, _ = memory
    for n in range(rows):
        for c in range(len(feedback)):
            if fed and not n and feedback[c] >= 0:
                words[n, c] = last_outputs[feedback[c]]
            change = words[n, c] - last_words[c] if n or started[0] else 0
            inputs[n, c] = min(max(change if differenced[c] else words[n, c], -ONE), ONE - 1)
            last_words[c] = words[n, c]
        for e in range(len(envelopes)):
            i, q = float(inputs[n, envelopes[e, 0]]), float(inputs[n, envelopes[e, 1]])
            inputs[n, len(feedback) + e] = min(int(np.sqrt(i * i + q * q)), ONE - 1)
    for f in range(len(output_feedback)):
        word = last_outputs[output_feedback[f]]
        inputs[0, len(feedback) + len(envelopes) + f] = min(max(word, -ONE), ONE - 1)


class Pool:
    """A reservoir that sums its states over each segment of each sequence."""

    def __init__(self, reservoir: AnyReservoir, segments: int = 1, step_bits: int = 0) -> None:
        self._plan = _planned(reservoir)
        self._shape = (segments, reservoir.nodes + 1)
        self._most_steps = 1 << step_bits
        self.reset()

    def reset(self) -> None:
        """Forget the sequence under way."""
        _clear(self._plan)
        self._memory = (*_block(self._plan), np.zeros(self._shape, np.int64), np.zeros(1, np.int64))

    def run(self, rows: Ints, marks: Ints, states: bool = False) -> Trace:
        """The sums of each sequence that ends among these rows, segment after segment."""
        rows = np.ascontiguousarray(rows, np.int32)
        pooled = np.empty((np.count_nonzero(marks & END_SEQUENCE), *self._shape), np.int64)
        recorded = np.empty((len(rows) * states, self._plan.nodes), np.int16)
        _pool(self._plan, self._most_steps, self._memory, rows, marks, pooled, recorded)
        return Trace(pooled.reshape(len(pooled), np.prod(self._shape)), recorded)


@borrowing
def _pool(
    p: Any, most_steps: int, memory: Any, rows: Ints, marks: Ints, pooled: Ints, recorded: Ints
) -> None:
    inputs, spare, sums, segment = memory
    start, ended = 0, 0
    while start < len(rows):
        end = _block_end(marks, start, p.room, 0)
        for t in range(start, end):
            for c in range(p.channels):
                inputs[t - start, c] = rows[t, c]
        states = recorded[start:end] if len(recorded) else spare[: end - start]
        _advance(p, inputs[: end - start], states)
        for n in range(end - start):
            part = sums[segment[0]]
            if part[-1] < most_steps * STEP_FEATURE:
                for node in range(p.nodes):
                    part[node] += states[n, node] >> STATE_BITS - POOLED_BITS
                part[-1] += STEP_FEATURE
            if marks[start + n] & END_SEGMENT:
                segment[0] = min(segment[0] + 1, len(sums) - 1)
        if marks[end - 1] & END_SEQUENCE:
            for s, node in np.ndindex(sums.shape):
                pooled[ended, s, node], sums[s, node] = sums[s, node], 0
            _clear(p)
            segment[0], ended = 0, ended + 1
        start = end


def reservoir_states(reservoir: AnyReservoir, rows: Ints, marks: Ints) -> Ints:
    """Every node's state after each row of 16-bit inputs, from reset."""
    return Pool(reservoir).run(rows, marks, states=True).states
