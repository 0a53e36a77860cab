"""The time-delay reservoir, compiled. A frame is worked on as a whole, one signal at a time."""

from typing import Any, NamedTuple

import numpy as np

from bitpond.model.base.jit import borrowing, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.network.arithmetic import STATE_BITS

from .spec import BLEND_BITS, LAG_FRACTION, LOOK_BACK, DelayLoop


class LoopPlan(NamedTuple):
    """A `DelayLoop`'s fields, with its mask indexed [term, node]."""

    nodes: int
    channels: int
    width: int
    sources: Ints
    shifts: Ints
    flips: Ints
    offsets: Ints
    delay_frames: int
    difference: int
    table: Ints
    fraction: int
    taps: Ints
    tap_bits: int
    slip: int
    reach: int
    sums: Ints
    room: int
    memory: Ints
    """Three signals with their recent past, the delay line, its slot and the readout's lag."""


def loop_plan(loop: DelayLoop) -> LoopPlan:
    """Prepare a loop for `advance_loop`."""
    arrays: dict[str, Any] = {
        "sources": loop.sources.T.astype(np.uint16, order="C"),
        "shifts": loop.shifts.T.astype(np.int16, order="C"),
        "flips": -loop.negative.T.astype(np.int16, order="C"),
        "sums": np.zeros(loop.nodes, np.int32),
        "room": 64,
        "memory": np.zeros(3 * LOOK_BACK + (3 + loop.delay_frames) * loop.nodes + 2, np.int16),
        **{name: getattr(loop, name).astype(np.int16) for name in ("offsets", "table", "taps")},
    }
    return LoopPlan(*(arrays[n] if n in arrays else getattr(loop, n) for n in LoopPlan._fields))


@inlined
def _signal(memory: Ints, number: int, nodes: int) -> Ints:
    """One of the signals, with its last values moved up to stand before the new frame's."""
    signal = memory[number * (LOOK_BACK + nodes) :][: LOOK_BACK + nodes]
    for n in range(LOOK_BACK):
        signal[n] = signal[nodes + n]
    return signal


@borrowing
def advance_loop(p: LoopPlan, inputs: Ints, states: Ints) -> None:
    """Fill in the states for some frames of one sequence."""
    for t in range(len(inputs)):
        _frame(p, inputs[t], states[t])


@borrowing
def clear_loop(p: LoopPlan) -> None:
    """Return to reset."""
    p.memory[:] = 0


@inlined
def _frame(p: LoopPlan, words: Ints, states: Ints) -> None:
    nodes, sums, memory = p.nodes, p.sums, p.memory
    phi, f, s = _signal(memory, 0, nodes), _signal(memory, 1, nodes), _signal(memory, 2, nodes)
    slot, slipped = memory[-2], memory[-1]
    line = memory[3 * len(phi) + slot * nodes :]

    now = phi[LOOK_BACK:]
    for k in range(nodes):
        now[k] = p.offsets[k] + (line[k] >> (p.fraction & 15))
    for j in range(len(p.sources)):
        sources, shifts, flips = p.sources[j], p.shifts[j], p.flips[j]
        for k in range(nodes):
            now[k] += words[sources[k]] >> (shifts[k] & 15) ^ flips[k]

    before, responses, wrap = phi[LOOK_BACK - p.difference :], f[LOOK_BACK:], len(p.table) - 1
    for k in range(nodes):
        responses[k] = p.table[np.uint16(now[k] - (before[k] if p.difference else 0) & wrap)]
        sums[k] = 0
    for j in range(len(p.taps)):
        tap, past = np.int32(p.taps[j]), f[LOOK_BACK - j :]
        for k in range(nodes):
            sums[k] += np.int32(tap * np.int32(past[k]))
    filtered = s[LOOK_BACK:]
    for k in range(nodes):
        filtered[k] = line[k] = sums[k] >> (p.tap_bits & 15)

    farthest = p.reach << LAG_FRACTION
    lag = farthest - slipped if p.slip < 0 else np.int64(slipped)
    whole, part = lag >> LAG_FRACTION, lag >> LAG_FRACTION - BLEND_BITS & (1 << BLEND_BITS) - 1
    near, far = s[LOOK_BACK - whole :], s[LOOK_BACK - whole - 1 :]
    for k in range(nodes):
        state = near[k] + ((far[k] - near[k]) * part >> BLEND_BITS)
        states[k] = state << (STATE_BITS - p.width & 15)
    memory[-2], memory[-1] = (slot + 1) % p.delay_frames, min(slipped + abs(p.slip), farthest)
