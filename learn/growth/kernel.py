"""Running a real-valued network, and carrying derivatives through it.

Arrays are [node, row], so that a neuron is computed for all rows at once. `ages` counts the rows
since each one's sequence began: a read from before that gives 0.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba import float32, uint64

from bitpond.model.base.jit import inlined
from bitpond.model.base.spec import Ints
from bitpond.model.network.activation import DRIVE_LIMIT, SEGMENTS

from .network import Neurons, Reals

KNOTS_PER_UNIT = SEGMENTS / (2 * DRIVE_LIMIT)

WORD_NOISE = 2.0**-15 / 12**0.5
"""The error of rounding to 16 bits, which befalls every drive and every output."""
OTHER_DRAWS = 0xAAAA
"""Flipping these bits of a neuron's seed gives it a second, unrelated noise."""


class Activity(NamedTuple):
    """`states` [node, row], the same as they are `seen` by synapses, and `slopes` [neuron, row].

    All that read a node share the error of seeing only its top bits, so that more of them do not
    average it out. For a neuron that error is modelled as a noise of size `blur`.
    """

    states: Reals
    seen: Reals
    slopes: Reals
    blur: float


Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function) -> Function:
    options: Any = {"cache": True, "nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))


@_compiled
def _add_late(total: Reals, weight: float, signal: Reals, lag: int, ages: Ints) -> None:
    """Add a weighted signal as it was `lag` rows ago."""
    w, least = float32(weight), np.int32(lag)
    for t in range(len(total) - lag):
        now = uint64(t + lag)
        total[now] += w * signal[uint64(t)] * float32(ages[now] >= least)


@_compiled
def _multiply(total: Reals, factor: Reals) -> None:
    for t in range(len(total)):
        total[t] *= factor[t]


@inlined
def _noise_size(n: Neurons, i: int) -> float:
    """The size of the noise in a neuron's drive."""
    total = 0.0
    for k in range(n.sources.shape[1]):
        total += abs(n.values[i, k])
    return float(n.noise[i] * total + WORD_NOISE)


@inlined
def _respond(tables: Reals, table: int, drive: float) -> tuple[float, float]:
    """A table's value and slope."""
    place = drive * float32(KNOTS_PER_UNIT) + float32(SEGMENTS / 2)
    inside = min(max(place, float32(0)), float32(SEGMENTS - 1e-4))
    knot = np.int32(inside)
    low = tables[uint64(table), uint64(knot)]
    rise = tables[uint64(table), uint64(knot + 1)] - low
    slope = rise * float32(KNOTS_PER_UNIT) * float32(inside == place)
    return low + rise * (inside - float32(knot)), slope


@inlined
def _loop_weights(n: Neurons, i: int, node: int) -> tuple[Any, Any]:
    """A neuron's weights from itself, one and two steps ago."""
    near = far = float32(0)
    for k in range(n.sources.shape[1]):
        if n.sources[i, k] == node:
            near += float32(n.values[i, k] * (n.lags[i, k] == 1))
            far += float32(n.values[i, k] * (n.lags[i, k] == 2))
    return near, far


@_compiled
def _mix(total: Reals, n: Neurons, i: int, node: int, states: Reals, a: int, ages: Ints) -> None:
    """The weighted sum of what a neuron reads from other nodes, for rows from `a` on."""
    total[:] = 0
    for k in range(n.sources.shape[1]):
        if n.sources[i, k] != node:
            _add_late(total, n.values[i, k], states[n.sources[i, k]][a:], n.lags[i, k], ages)


@_compiled
def run(n: Neurons, picks: Ints, tables: Reals, ages: Ints, noise: Reals, out: Activity) -> None:
    """Fill in the activity of some neurons, which are the last nodes."""
    states, seen, slopes, blur = out
    first, rows = len(states) - len(n.sources), len(ages)
    drive, factor = np.empty(rows, np.float32), np.empty(rows, np.float32)
    for i in picks:
        _mix(drive, n, i, first + i, seen, 0, ages)
        if n.products[i]:
            factor[:] = 0
            _add_late(factor, 1.0, seen[n.sources[i, 0]], n.lags[i, 0], ages)
            _multiply(drive, factor)
        bias, leak, table = float32(n.values[i, -2]), float32(n.values[i, -1]), n.activations[i]
        spread, draws = (
            float32(_noise_size(n, i)),
            noise[n.seeds[i] :],
        )
        state, slope = states[first + i], slopes[i]
        for t in range(rows):
            drive[t] += bias + spread * draws[t]
        near, far = _loop_weights(n, i, first + i)
        if near == far == 0 and leak == 1:
            for t in range(rows):
                state[t], slope[t] = _respond(tables, table, drive[t])
        else:
            last = before = float32(0)
            for t in range(rows):
                if ages[t] == 0:
                    last = before = float32(0)
                response, steepness = _respond(tables, table, drive[t] + far * before + near * last)
                before, last = last, (float32(1) - leak) * last + leak * response
                state[t], slope[t] = last, leak * steepness
        if blur:
            blurred, draws = seen[first + i], noise[n.seeds[i] ^ OTHER_DRAWS :]
            for t in range(rows):
                blurred[t] = state[t] + float32(blur) * draws[t]


@_compiled
def run_closed(
    n: Neurons,
    picks: Ints,
    tables: Reals,
    ages: Ints,
    noise: Reals,
    out: Activity,
    echoes: Ints,
    readout: Reals,
    outputs: Reals,
) -> None:
    """The same, row by row, for the echoes and the neurons that they feed.

    `outputs` comes with the other nodes' share of the readout.
    """
    states, seen, slopes, blur = out
    first = len(states) - len(n.sources)
    for t in range(len(ages)):
        total = outputs[t] + WORD_NOISE * noise[uint64(t + OTHER_DRAWS)]
        for age, node in enumerate(echoes):
            states[node, t] = outputs[t - age - 1] if ages[t] > age else 0
            seen[node, t] = states[node, t] + blur * noise[uint64(t + len(echoes) - age)]
            total += readout[node] * states[node, t]
        for i in picks:
            mix, factor = 0.0, 1.0
            for k in range(n.sources.shape[1]):
                lag = n.lags[i, k]
                read = seen[uint64(n.sources[i, k]), uint64(t - lag)] if ages[t] >= lag else 0.0
                mix += n.values[i, k] * read
                factor = read if k == 0 and n.products[i] else factor
            drive = (
                mix * factor + n.values[i, -2] + _noise_size(n, i) * noise[uint64(n.seeds[i] + t)]
            )
            state, slopes[i, t] = _respond(tables, n.activations[i], float32(drive))
            states[first + i, t] = state
            seen[first + i, t] = state + blur * noise[uint64((n.seeds[i] ^ OTHER_DRAWS) + t)]
            total += readout[first + i] * state
        outputs[t] = min(max(total, -1), 1)


@_compiled
def _carry(n: Neurons, i: int, node: int, slope: Reals, ages: Ints, changes: Reals) -> None:
    """Let some changes of a neuron's state go round its own loop and leak."""
    near, far = _loop_weights(n, i, node)
    kept = float32(1 - n.values[i, -1])
    if near == far == kept == 0:
        return
    for t in range(1, len(ages)):
        one = (kept + near * slope[t]) * float32(ages[t] > 0)
        two = far * slope[t] * float32(ages[t] > 1)
        for lane in range(len(changes)):
            total = changes[lane, t] + two * changes[lane, uint64(max(t - 2, 0))]
            total += one * changes[lane, uint64(t - 1)]
            changes[lane, t] = total if abs(total) > 1e-20 else 0  # subnormals are slow


@_compiled
def _follow(
    n: Neurons,
    origin: int,
    lanes: int,
    states: Reals,
    slopes: Reals,
    a: int,
    ages: Ints,
    readout: Reals,
    changes: Reals,
    results: Reals,
    column: int,
) -> None:
    """Follow some changes of one node's state, in `changes[0]`, to the outputs.

    Only the nodes that it reaches are visited, which in a sparse network are few.
    """
    first, rows = len(states) - len(n.sources), len(ages)
    slots, used = np.full(len(states), -1), 0
    mix, factor = np.empty(rows, np.float32), np.empty(rows, np.float32)
    for node in range(origin, len(states)):
        i, reached = node - first, node == origin
        for k in range(n.sources.shape[1] if i >= 0 else 0):
            reached |= slots[n.sources[i, k]] >= 0
        if not reached:
            continue
        own = changes[used][:lanes]
        if node != origin:
            slope = slopes[i][a:]
            if n.products[i]:
                _mix(mix, n, i, node, states, a, ages)
                factor[:] = 0
                _add_late(factor, 1.0, states[n.sources[i, 0]][a:], n.lags[i, 0], ages)
            for lane in range(lanes):
                change = own[lane]
                change[:] = 0
                for k in range(n.sources.shape[1] - 1, -1, -1):
                    slot, weight = slots[n.sources[i, k]], n.values[i, k]
                    if k == 0 and n.products[i]:
                        _multiply(change, factor)
                        lag = n.lags[i, 0]
                        for t in range(rows - lag if slot >= 0 else 0):
                            now = uint64(t + lag)
                            seen = changes[slot, lane, t] * float32(ages[now] >= lag)
                            change[now] += mix[now] * seen
                    elif slot >= 0:
                        _add_late(change, weight, changes[slot, lane], n.lags[i, k], ages)
                _multiply(change, slope)
        if i >= 0:
            _carry(n, i, node, slopes[i][a:], ages, own)
        slots[node], used = used, used + 1
        for m in range(len(readout)):
            for lane in range(lanes):
                _add_late(results[m, column + lane], readout[m, node], own[lane], 0, ages)


@_compiled
def jacobian(
    n: Neurons,
    free: Any,
    activity: Activity,
    a: int,
    ages: Ints,
    noise: Reals,
    readout: Reals,
) -> Reals:
    """[output, value, row]: the derivatives by the `free` values.

    The rows are those of `ages`, from `a` on, where a sequence starts. The output loop is open.
    """
    states, seen, slopes, _ = activity
    first, rows, fan_in = len(states) - len(n.sources), len(ages), n.sources.shape[1]
    results = np.zeros((len(readout), free.sum(), rows), np.float32)
    changes = np.empty((len(n.sources) + 1, fan_in + 2, rows), np.float32)
    factor, column = np.empty(rows, np.float32), 0
    for i in range(len(n.sources)):
        slope, draws, lanes = slopes[i][a:], noise[n.seeds[i] + a :], 0
        factor[:] = not n.products[i]
        _add_late(factor, 1.0 * n.products[i], seen[n.sources[i, 0]][a:], n.lags[i, 0], ages)
        for k in range(fan_in + 2):
            if not free[i, k]:
                continue
            change, lanes = changes[0, lanes], lanes + 1
            change[:] = k == fan_in
            if k < fan_in:
                _add_late(change, 1.0, seen[n.sources[i, k]][a:], n.lags[i, k], ages)
                spread = float32(n.noise[i] * np.sign(n.values[i, k]))
                for t in range(rows):
                    change[t] = change[t] * factor[t] + spread * draws[t]
            if k <= fan_in:
                _multiply(change, slope)
            else:
                for lag in range(2):
                    weight = (1 - 2 * lag) / n.values[i, k]
                    _add_late(change, weight, states[first + i][a:], lag, ages)
        if lanes:
            _follow(n, first + i, lanes, seen, slopes, a, ages, readout, changes, results, column)
        column += lanes
    return results


def responses(
    n: Neurons, node: int, nudges: Reals, activity: Activity, a: int, ages: Ints, readout: Reals
) -> Reals:
    """[output, nudge, row]: likewise, what some small changes of one node's state do."""
    results = np.zeros((len(readout), len(nudges), len(ages)), np.float32)
    changes = np.empty((len(n.sources) + 1, len(nudges), len(ages)), np.float32)
    changes[0] = nudges
    seen, slopes = activity.seen, activity.slopes
    _follow(n, node, len(nudges), seen, slopes, a, ages, readout, changes, results, 0)
    return results


@_compiled
def through_loop(columns: Reals, gains: Reals, ages: Ints) -> Reals:
    """What small changes of the output become, as `gains` [age, row] feed them back."""
    results, width = np.empty_like(columns), 16
    block = np.zeros((len(ages), width), np.float32)
    for start in range(0, len(columns), width):
        count = min(width, len(columns) - start)
        for t in range(len(ages)):
            for c in range(count):
                block[t, c] = columns[uint64(start + c), t]
            for age in range(min(len(gains), ages[t])):
                gain, past = gains[age, t], uint64(t - age - 1)
                for c in range(width):
                    block[t, c] += gain * block[past, c]
            for c in range(width):  # a loop that runs away must stay finite
                block[t, c] = min(max(block[t, c], float32(-1e6)), float32(1e6))
            for c in range(count):
                results[uint64(start + c), t] = block[t, c]
    return results
