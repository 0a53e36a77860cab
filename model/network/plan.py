"""A network laid out for the compiled kernel: where its states lie, and in what order it runs."""

from typing import Any, NamedTuple

import numpy as np

from bitpond.model.base.spec import Ints

from .arithmetic import STATE_BITS, Stochastic
from .definition import noise_numbers
from .spec import Reservoir
from .tables import overlaps, tabulate_all, tabulate_responses

BLOCK_ROWS = 512
TABLE_ENTRIES = 1 << 23
"""Larger tables would outgrow the processor's cache, so each count is computed."""


class Plan(NamedTuple):
    """The states of the last rows and of the next `room` lie in `memory`, `stride` words a row.

    `homes` and `taps` say where each node and each synapse's source lies, counting from the
    present row's place. A delay neuron has no place of its own, and is another node's past.
    The active neurons' fields are in the order that they run, which `groups` cuts into
    (start, end, whether those neurons must go a row at a time, as they form loops).
    """

    nodes: int
    channels: int
    stochastic: bool
    spare_bits: int
    stride: int
    room: int
    memory: Ints
    scratch: Ints
    clock: Ints
    """The present row's place, and the rows since the sequence began."""
    homes: Ints
    reach: Ints
    """How many of each node's past states are needed."""
    groups: Ints
    places: Ints
    taps: Ints
    weights: Ints
    products: np.ndarray
    gains: Ints
    biases: Ints
    leaks: Ints
    activations: Ints
    tables: Ints
    knot_pairs: Ints
    """The tables again, with each knot's successor in its high half."""
    overlaps: Ints
    counts: Ints
    responses: Ints
    halves: tuple[Ints, Ints]
    """Where nothing is tabulated, the `overlaps` of a level's high bits and of its low bits."""
    noise: tuple[Ints, Ints]
    """A noisy reservoir's two LFSR periods, each followed by its own first stream. Else empty."""


def plan(reservoir: Reservoir, *, stepwise: bool = False) -> Plan:
    """Prepare a reservoir, at reset. If `stepwise`, it will be given one row at a time."""
    r, arithmetic = reservoir, reservoir.arithmetic
    roots, ages = _delayed(r)
    sources, lags = roots[r.sources], r.lags + ages[r.sources]
    reach = np.zeros(r.nodes + 1, np.int64)
    reach[r.first_active : r.nodes] = 1
    np.maximum.at(reach, np.append(roots, sources), np.append(ages, lags))
    streams = isinstance(arithmetic, Stochastic)
    if isinstance(arithmetic, Stochastic):
        stepwise |= arithmetic.noisy or _too_large(arithmetic, r.weights)

    order: Ints
    order, groups = np.arange(len(sources)), np.array([[0, len(sources), True]])
    stride, pitch, depth = r.nodes + 1, 1, int(reach.max())
    room = int(np.clip(4 * reach.sum() // r.nodes, 64, BLOCK_ROWS))
    if not stepwise and (schedule := _schedule(sources - r.first_active, r.leaks)):
        (order, groups), stride, room = schedule, 1, BLOCK_ROWS
        pitch = (depth + room + 31) // 32 * 32 | 32  # rows that share no set of the cache

    def place(nodes: Ints, age: Ints) -> Ints:
        return (nodes * pitch + (depth - age) * stride).astype(np.uint32)

    homes = place(roots, ages)
    weights, gains, biases, leaks, activations = (
        values[order].astype(np.int32)
        for values in (r.weights, r.gains, r.biases, r.leaks, r.activations)
    )
    tables = r.tables.astype(np.int32)
    return Plan(
        r.nodes,
        r.channels,
        streams,
        STATE_BITS - arithmetic.operand_bits,
        stride,
        room,
        np.zeros((r.nodes + 1) * pitch + (depth + room) * stride, np.int16),
        np.zeros((2, room), np.int32),
        np.zeros(2, np.int64),
        homes,
        reach[:-1],
        groups,
        homes[r.first_active + order],
        place(sources, lags)[order],
        weights,
        r.is_product[order],
        gains,
        biases,
        leaks,
        activations.astype(np.uint32),
        tables,
        tables[:, 1:] << 16 | tables[:, :-1] & 0xFFFF,
        *_tabulated(arithmetic, weights, (gains, biases, activations, tables)),
    )


def _delayed(r: Reservoir) -> tuple[Ints, Ints]:
    """Each node as an input or an active neuron, and an age. One past the last is always 0."""
    roots, ages = np.arange(r.nodes), np.zeros(r.nodes, np.int64)
    roots[r.channels : r.first_active], ages[r.channels : r.first_active] = r.delays, 1
    for _ in range(len(r.delays).bit_length()):
        roots, ages = roots[roots], ages + ages[roots]
    ringed = ages[roots] > 0  # delay neurons that only copy each other
    return np.where(ringed, r.nodes, roots), ages * ~ringed


def _schedule(sources: Ints, leaks: Ints) -> tuple[Ints, Ints] | None:
    """An order of the active neurons and its groups, unless most of them lie in loops.

    Loops that do not depend on each other share a group, so that the processor overlaps them.
    In the other groups, leaky neurons come last.
    """
    count = len(sources)
    sources, neurons = np.where(sources < count, sources, -1), np.arange(count)
    ends = np.maximum.accumulate(sources.max(axis=1, initial=-1))  # of what is read so far
    looped = ends >= neurons
    if 4 * looped.sum() > 3 * count:
        return None
    depths, start, reads = [0] * count, 0, sources.tolist()
    for last in np.flatnonzero(ends <= neurons).tolist():
        earlier = (depths[j] for row in reads[start : last + 1] for j in row if 0 <= j < start)
        depths[start : last + 1] = [1 + max(earlier, default=0)] * (last + 1 - start)
        start = last + 1
    keys = 2 * np.array(depths, np.int64) + looped
    kinds, sizes = np.unique(keys, return_counts=True)
    groups = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum(), kinds % 2])
    return np.lexsort((-leaks * ~looped, keys)), groups


def _too_large(arithmetic: Stochastic, weights: Ints) -> bool:
    entries = (weights.size + len(weights)) * arithmetic.length
    return entries > TABLE_ENTRIES and not arithmetic.noisy


def _tabulated(arithmetic: Any, weights: Ints, drives: tuple[Ints, ...]) -> tuple[Any, ...]:
    """The plan's fields from `overlaps` on."""
    table: Ints = np.zeros((0, 0), np.uint16)
    counts, responses = np.zeros((0, 0, 0), np.uint8), np.zeros((0, 0), np.int16)
    halves: Any = (table,) * 2
    noise: Any = (np.zeros(0, np.int16),) * 2
    if isinstance(arithmetic, Stochastic) and _too_large(arithmetic, weights):
        high = 1 << arithmetic.operand_bits // 2
        halves = tuple(overlaps(n, n) for n in (high, arithmetic.length // high))
        table = np.zeros((arithmetic.weight_unit + 1, 0), np.uint16)
    elif isinstance(arithmetic, Stochastic):
        table, length = overlaps(arithmetic.length, arithmetic.weight_unit), arithmetic.length
        # The narrowest type, so that the tables stay in the cache.
        counts = np.empty((*weights.shape, length), np.min_scalar_type(length - 1))
        tabulate_all(table, weights, counts)
        responses = tabulate_responses(length, *drives)
        if arithmetic.noisy:
            periods = noise_numbers(arithmetic.operand_bits)
            noise = tuple(np.pad(p, (0, length), "wrap").astype(np.int16) for p in periods)
    return table, counts, responses, halves, noise
