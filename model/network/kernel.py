"""The network, compiled: the same bits as `definition`.

A neuron that lies in no loop is swept over a whole block of rows at once. The others are stepped,
a row at a time.
"""

from typing import Any

import numpy as np
from numba import uint64

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints

from .arithmetic import STATE_BITS
from .definition import ONE, activate, blend
from .plan import Plan
from .tables import overlap

FEWEST_SWEPT = 8


@compiled
def advance(p: Plan, inputs: Ints, states: Ints) -> None:
    """Fill in the states for up to `room` rows of one sequence."""
    rows, memory, homes, stride = len(inputs), p.memory, p.homes, p.stride
    if p.clock[0] + rows > p.room:
        _rewind(p, True)
    at, kept = p.clock[0] * stride, -1 if p.stochastic else -1 << p.spare_bits
    for t in range(rows):
        for c in range(p.channels):
            memory[uint64(at + t * stride + homes[c])] = inputs[t, c] & kept
    if len(p.noise[0]):
        _step_noisy(p, at, rows)
    elif rows < FEWEST_SWEPT:
        _step(p, at, rows, 0, len(p.taps))
    else:
        for start, end, looped in p.groups:
            if looped:
                _step(p, at, rows, start, end)
            else:
                _sweep(p, at, rows, start, end)
    for t in range(rows):
        now = uint64(at + t * stride)
        for n in range(p.nodes):
            states[t, n] = memory[now + homes[n]]
    p.clock[0] += rows
    p.clock[1] += rows


@compiled
def clear(p: Plan) -> None:
    """Return to reset."""
    _rewind(p, False)
    p.clock[1] = 0


@compiled
def _rewind(p: Plan, keep: bool) -> None:
    """Go back to the memory's start, with the past that is still needed or with zeros."""
    memory, at = p.memory, p.clock[0] * p.stride
    for node in range(p.nodes):
        for age in range(p.reach[node], 0, -1):
            place = np.int64(p.homes[node]) - age * p.stride
            memory[uint64(place)] = memory[uint64(place + at)] * keep
    p.clock[0] = 0


@inlined
def _level(state: Any, weight: Any, spare: Any) -> Any:
    return (state ^ weight >> 31) + ONE >> spare


@inlined
def _xnor(length: Any, a: Any, b: Any, both: Any) -> Any:
    """The count of the XNOR of two streams, from theirs and that of their AND."""
    return min(length - a - b + 2 * np.int64(both), length - 1)


@inlined
def _product(overlaps: Ints, factor: Any, state: Any, weight: Any, spare: Any) -> Any:
    length, unit = overlaps.shape[1] - 1, len(overlaps) - 1
    a, b = _level(factor, 0, spare) * unit + length // 2 >> 16 - spare, _level(state, weight, spare)
    both = overlaps[uint64(a), uint64(b)]
    return uint64(_xnor(length, a * length // unit, b, both))


@compiled
def _step(p: Plan, at: int, rows: int, start: int, end: int) -> None:
    if len(p.halves[0]):
        _step_untabulated(p, at, rows)
    elif p.taps.shape[1] == 3:  # spelt as a constant, so that the compiler unrolls its loop
        _step_usual(p, at, rows, start, end, 3)
    else:
        _step_usual(p, at, rows, start, end, p.taps.shape[1])


@inlined
def _step_usual(p: Plan, at: int, rows: int, start: int, end: int, fan_in: int) -> None:
    memory, taps, places, weights, leaks = p.memory, p.taps, p.places, p.weights, p.leaks
    gains, biases, activations, tables = p.gains, p.biases, p.activations, p.tables
    counts, responses, overlaps, products = p.counts, p.responses, p.overlaps, p.products
    stride, spare = uint64(p.stride), p.spare_bits & 15
    for t in range(rows):
        now = uint64(at) + uint64(t) * stride
        if p.stochastic:
            for i in range(uint64(start), uint64(end)):
                ones = uint64(0)
                for k in range(fan_in):
                    ones += counts[
                        i, k, uint64(np.uint16(memory[now + taps[i, k]])) >> uint64(spare)
                    ]
                if products[i]:
                    factor, state = memory[now + taps[i, 0]], memory[now + taps[i, 1]]
                    ones = _product(overlaps, factor, state, weights[i, 1], spare)
                place = now + places[i]
                memory[place] = blend(memory[place - stride], responses[i, ones], leaks[i])
            continue
        for i in range(uint64(start), uint64(end)):
            total = 0
            for k in range(fan_in):
                total += weights[i, k] * memory[now + taps[i, k]]
            mean = total >> STATE_BITS - 1 << spare
            if products[i]:
                mean = mean * memory[now + taps[i, 0]] >> STATE_BITS - 1 >> spare << spare
            response = activate(mean, gains[i], biases[i], tables[activations[i]])
            place = now + places[i]
            memory[place] = blend(memory[place - stride], response, leaks[i]) >> spare << spare


@compiled
def _step_untabulated(p: Plan, at: int, rows: int) -> None:
    memory, taps, weights, (high, low) = p.memory, p.taps, p.weights, p.halves
    gains, biases, activations, leaks, tables = p.gains, p.biases, p.activations, p.leaks, p.tables
    stride, spare, fan_in = uint64(p.stride), p.spare_bits & 15, taps.shape[1]
    bits = STATE_BITS - spare
    per_weight = (1 << bits) // (len(p.overlaps) - 1)
    for t in range(rows):
        now = uint64(at) + uint64(t) * stride
        for i in range(len(taps)):
            ones, start = 0, 0
            for k in range(fan_in):
                level = _level(memory[now + taps[i, k]], weights[i, k], spare)
                end = start + abs(weights[i, k]) * per_weight
                ones += level if k == fan_in - 1 else overlap(high, low, bits, end, level)
                ones -= overlap(high, low, bits, start, level) if k else 0
                start = end
            if p.products[i]:  # so far, `ones` is the level of its second source
                a = _level(memory[now + taps[i, 0]], 0, spare) + per_weight // 2 & -per_weight
                ones = _xnor(1 << bits, a, ones, overlap(high, low, bits, a, ones))
            response = activate((ones << spare) - ONE, gains[i], biases[i], tables[activations[i]])
            place = now + p.places[i]
            memory[place] = blend(memory[place - stride], response, leaks[i])


@compiled
def _step_noisy(p: Plan, at: int, rows: int) -> None:
    memory, length, (data, select) = p.memory, p.counts.shape[2], p.noise
    neurons, per_weight = p.nodes - p.channels, length // (len(p.overlaps) - 1)
    for t in range(rows):
        now = at + t * p.stride
        for i in range(len(p.taps)):
            drawn = ((p.clock[1] + t + 1) * neurons - len(p.taps) + i) * length
            data_numbers = data[drawn % (len(data) - length) :]
            weight_numbers = select[drawn % (len(select) - length) :]
            ones, end = 0, np.int16(0)
            for k in range(p.taps.shape[1]):
                level = np.int16(_level(memory[now + p.taps[i, k]], p.weights[i, k], p.spare_bits))
                start, end = end, np.int16(end + abs(p.weights[i, k]) * per_weight)
                passed = np.int16(0)
                for bit in range(length):
                    in_slot = (start <= weight_numbers[bit]) & (weight_numbers[bit] < end)
                    passed = np.int16(passed + (in_slot & (data_numbers[bit] < level)))
                ones += int(passed)
            place, response = now + p.places[i], p.responses[i, min(ones, length - 1)]
            memory[place] = blend(memory[place - p.stride], response, p.leaks[i])


@compiled
def _sweep(p: Plan, at: int, rows: int, start: int, end: int) -> None:
    memory, spare, totals = p.memory[at:], p.spare_bits & 15, np.empty(rows, np.int32)
    for i in range(start, end):
        states, leak = memory[p.places[i] :], p.leaks[i]
        if p.stochastic:
            _sweep_streams(p, i, memory, totals)
            responses = p.responses[i]
            for t in range(rows):
                states[t] = responses[np.uint32(totals[t])]
        else:
            _sweep_fixed(p, i, memory, totals)
            gain, bias, table = p.gains[i], p.biases[i], p.tables[p.activations[i]]
            for t in range(rows):
                states[t] = activate(totals[t], gain, bias, table)
        kept = -1 if p.stochastic else -1 << spare
        if leak < 256 or kept != -1:
            state = np.int64(p.memory[at + p.places[i] - 1])
            for t in range(rows):
                states[t] = state = blend(state, states[t], leak) & kept


@inlined
def _sweep_streams(p: Plan, i: int, memory: Ints, ones: Ints) -> None:
    taps, spare = p.taps[i], p.spare_bits & 15
    if p.products[i]:
        factors, states, weight = memory[taps[0] :], memory[taps[1] :], p.weights[i, 1]
        for t in range(len(ones)):
            ones[t] = _product(p.overlaps, factors[t], states[t], weight, spare)
        return
    ones[:] = 0
    for k in range(len(taps)):
        states, counts = memory[taps[k] :], p.counts[i, k]
        for t in range(len(ones)):
            ones[t] += counts[uint64(np.uint16(states[t])) >> uint64(spare)]


@inlined
def _sweep_fixed(p: Plan, i: int, memory: Ints, means: Ints) -> None:
    taps, spare = p.taps[i], p.spare_bits & 15
    means[:] = 0
    for k in range(len(taps)):
        states, weight = memory[taps[k] :], p.weights[i, k]
        for t in range(len(means)):
            means[t] += weight * states[t]
    for t in range(len(means)):
        means[t] = means[t] >> STATE_BITS - 1 << spare
    if p.products[i]:
        factors = memory[taps[0] :]
        for t in range(len(means)):
            means[t] = means[t] * factors[t] >> STATE_BITS - 1 >> spare << spare
