"""The network, compiled: the same bits as `definition`.

A neuron that lies in no loop is swept over a whole block of rows at once. The others are stepped,
a row at a time.
"""

from typing import Any

import numpy as np
from numba import uint64

from bitpond.model.base.jit import borrowing, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.base.transpose import TILE, gather_rows

from .activation import SEGMENT_BITS
from .arithmetic import STATE_BITS
from .definition import ONE, activate, between, blend, table_place
from .plan import Plan
from .spec import LEAK_FRACTION
from .tables import overlap

FEWEST_SWEPT = 8
NO_LEAK = 1 << LEAK_FRACTION


@borrowing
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
    if stride == 1 and min(rows, p.nodes) >= TILE:
        gather_rows(memory[at:], homes, states)
    else:
        _record(p, at, states)
    p.clock[0] += rows
    p.clock[1] += rows


@inlined
def _record(p: Plan, at: int, states: Ints) -> None:
    scattered = p.nodes if p.stride == 1 else p.nodes - len(p.taps)
    for t in range(len(states)):
        now, row = p.memory[at + t * p.stride :], states[t]
        for n in range(scattered):
            row[n] = now[p.homes[n]]
        adjacent, rest = now[p.homes[-1] + 1 + scattered - p.nodes :], row[scattered:]
        for n in range(len(rest)):
            rest[n] = adjacent[n]


@borrowing
def clear(p: Plan) -> None:
    """Return to reset."""
    _rewind(p, False)
    p.clock[1] = 0


@borrowing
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
def _top(state: Any, spare: Any) -> Any:
    return uint64(np.uint16(state)) >> uint64(spare)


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


@borrowing
def _step(p: Plan, at: int, rows: int, start: int, end: int) -> None:
    if len(p.halves[0]):
        _step_untabulated(p, at, rows)
    elif p.taps.shape[1] == 3:  # spelt as a constant, so that the compiler unrolls its loop
        _step_usual(p, at, rows, start, end, 3)
    else:
        _step_usual(p, at, rows, start, end, p.taps.shape[1])


@inlined
def _step_usual(p: Plan, at: int, rows: int, start: int, end: int, fan_in: int) -> None:
    taps, places, weights, leaks = p.taps, p.places, p.weights, p.leaks
    gains, biases, activations, tables = p.gains, p.biases, p.activations, p.tables
    counts, responses, overlaps, products = p.counts, p.responses, p.overlaps, p.products
    stride, spare = uint64(p.stride), p.spare_bits & 15
    kept = -1 << spare
    for t in range(rows):
        now = p.memory[at + t * p.stride :]
        if p.stochastic:
            for i in range(uint64(start), uint64(end)):
                ones = uint64(0)
                for k in range(fan_in):
                    ones += counts[i, k, _top(now[taps[i, k]], spare)]
                if products[i]:
                    ones = _product(
                        overlaps, now[taps[i, 0]], now[taps[i, 1]], weights[i, 1], spare
                    )
                state = responses[i, ones]
                if leaks[i] < NO_LEAK:
                    state = blend(now[places[i] - stride], state, leaks[i])
                now[places[i]] = state
            continue
        for i in range(uint64(start), uint64(end)):
            total = 0
            for k in range(fan_in):
                total += weights[i, k] * now[taps[i, k]]
            mean = total >> STATE_BITS - 1 << spare
            if products[i]:
                mean = mean * now[taps[i, 0]] >> STATE_BITS - 1 & kept
            state = activate(mean, gains[i], biases[i], tables[activations[i]])
            if leaks[i] < NO_LEAK:
                state = blend(now[places[i] - stride], state, leaks[i])
            now[places[i]] = state & kept


@borrowing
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


@borrowing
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


@borrowing
def _sweep(p: Plan, at: int, rows: int, start: int, end: int) -> None:
    """Each pass is simple enough for the compiler to vectorise, but for those that read tables."""
    memory, totals, knots = p.memory[at:], p.scratch[0, :rows], p.scratch[1, :rows]
    kept = np.int16(-1 if p.stochastic else -1 << p.spare_bits)
    for i in range(start, end):
        states, leak = memory[p.places[i] :], np.int64(p.leaks[i])
        if p.stochastic and p.taps.shape[1] == 3 and p.spare_bits == 8:  # as constants, again
            _sweep_streams(p, i, memory, rows, 3, 8)
        elif p.stochastic:
            _sweep_streams(p, i, memory, rows, p.taps.shape[1], p.spare_bits & 15)
        else:
            _sweep_fixed(p, i, memory, totals)
            pairs = p.knot_pairs[p.activations[i]]
            for t in range(rows):
                knots[t] = pairs[np.uint32(totals[t] >> SEGMENT_BITS)]
            whole = kept if leak == NO_LEAK else np.int16(-1)
            for t in range(rows):
                states[t] = between(np.int16(knots[t]), knots[t] >> 16, totals[t]) & whole
    while start < end and p.leaks[start] == NO_LEAK:
        start += 1
    for i in range(start, end, 3):
        _leak(p, at, rows, i, min(i + 1, end - 1), min(i + 2, end - 1), kept)


@inlined
def _leak(p: Plan, at: int, rows: int, i: int, j: int, k: int, kept: Any) -> None:
    """Blend three neurons' responses side by side, as each row has to wait for the one before."""
    memory, places, leaks = p.memory, p.places, p.leaks
    xs, ys, zs = (
        memory[at + places[i] - 1 :],
        memory[at + places[j] - 1 :],
        memory[at + places[k] - 1 :],
    )
    x, y, z = np.int64(xs[0]), np.int64(ys[0]), np.int64(zs[0])
    of_x, of_y, of_z = leaks[i], leaks[j], leaks[k]
    for t in range(1, rows + 1):
        x, y = blend(x, xs[t], of_x) & kept, blend(y, ys[t], of_y) & kept
        z = blend(z, zs[t], of_z) & kept
        xs[t], ys[t], zs[t] = x, y, z


@inlined
def _sweep_fixed(p: Plan, i: int, memory: Ints, totals: Ints) -> None:
    """Leaves each row's place in the table."""
    taps, gain, bias, spare = p.taps[i], p.gains[i], p.biases[i], p.spare_bits & 15
    totals[:] = 0
    for k in range(len(taps)):
        states, weight = memory[taps[k] :], p.weights[i, k]
        for t in range(len(totals)):
            totals[t] += weight * states[t]
    if p.products[i]:
        factors = memory[taps[0] :]
        for t in range(len(totals)):
            totals[t] = np.int32((totals[t] >> STATE_BITS - 1) * factors[t])
    for t in range(len(totals)):
        totals[t] = table_place(totals[t] >> STATE_BITS - 1 << spare, gain, bias)


@inlined
def _sweep_streams(p: Plan, i: int, memory: Ints, rows: int, fan_in: int, spare: int) -> None:
    taps, counts, responses, states = p.taps[i], p.counts[i], p.responses[i], memory[p.places[i] :]
    a, b, c = memory[taps[0] :], memory[taps[1 % fan_in] :], memory[taps[2 % fan_in] :]
    if p.products[i]:
        for t in range(rows):
            states[t] = responses[_product(p.overlaps, a[t], b[t], p.weights[i, 1], spare)]
    elif fan_in == 3:
        of_a, of_b, of_c = counts[0], counts[1], counts[2]
        for t in range(rows):
            ones = of_a[_top(a[t], spare)] + of_b[_top(b[t], spare)] + of_c[_top(c[t], spare)]
            states[t] = responses[ones]
    else:
        for t in range(rows):
            ones = uint64(0)
            for k in range(fan_in):
                ones += counts[k, _top(memory[uint64(t) + taps[k]], spare)]
            states[t] = responses[ones]
