"""The reservoir, compiled: the same bits as `definition`, without the streams.

The LFSR restarts every step, so what a stochastic synapse adds to the count depends only on its
source's level, and what a neuron answers depends only on that count. Both are tabulated, unless
the tables would outgrow the processor's cache.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints

from .arithmetic import STATE_BITS, Stochastic
from .definition import ONE, activate, blend, noise_numbers, random_numbers
from .spec import Reservoir

TABLE_ENTRIES = 1 << 23


class Plan(NamedTuple):
    """A reservoir laid out for speed. A step works on a window: old states, then new ones."""

    nodes: int
    channels: int
    stochastic: bool
    spare_bits: int
    delays: Ints
    taps: Ints
    weights: Ints
    gains: Ints
    biases: Ints
    leaks: Ints
    activations: Ints
    tables: Ints
    overlaps: Ints
    counts: Ints
    responses: Ints
    halves: tuple[Ints, Ints]
    """Where nothing is tabulated, the `overlaps` of a level's high bits and of its low bits."""
    noise: tuple[Ints, Ints]
    """A noisy reservoir's two LFSR periods, each followed by its own first stream. Else empty."""

    def window(self) -> Ints:
        """The window at reset. Its last words say how far the noise's LFSRs have got."""
        return np.zeros(2 * self.nodes + len(self.noise), np.int16)


def plan(reservoir: Reservoir) -> Plan:
    """Prepare a reservoir for `advance`."""
    r, arithmetic = reservoir, reservoir.arithmetic
    counts, responses = np.zeros((0, 0, 0), np.uint8), np.zeros((0, 0), np.int16)
    table: Ints
    table, weights = np.zeros((0, 0), np.uint16), r.weights.astype(np.int32)
    noise: Any = (np.zeros(0, np.int16),) * 2
    halves: Any = (table,) * 2
    if isinstance(arithmetic, Stochastic) and _too_large(arithmetic, weights):
        high = 1 << arithmetic.operand_bits // 2
        halves = tuple(overlaps(n, n) for n in (high, arithmetic.length // high))
        table = np.zeros((arithmetic.weight_unit + 1, 0), np.uint16)
    elif isinstance(arithmetic, Stochastic):
        table, length = overlaps(arithmetic.length, arithmetic.weight_unit), arithmetic.length
        # The narrowest type, so that the tables stay in the cache.
        counts = np.empty((*weights.shape, length), np.min_scalar_type(length - 1))
        _tabulate_all(table, weights, counts)
        responses = _responses(arithmetic.length, r.gains, r.biases, r.activations, r.tables)
        if arithmetic.noisy:
            periods = noise_numbers(arithmetic.operand_bits)
            noise = tuple(np.pad(p, (0, length), "wrap").astype(np.int16) for p in periods)
    return Plan(
        nodes=r.nodes,
        channels=r.channels,
        stochastic=isinstance(arithmetic, Stochastic),
        spare_bits=STATE_BITS - arithmetic.operand_bits,
        delays=r.delays.astype(np.uint32),
        taps=(r.sources + (1 - r.lags) * r.nodes).astype(np.uint32),
        weights=weights,
        gains=r.gains.astype(np.int32),
        biases=r.biases.astype(np.int32),
        leaks=r.leaks.astype(np.int32),
        activations=r.activations.astype(np.uint32),
        tables=r.tables.astype(np.int32),
        overlaps=table,
        counts=counts,
        responses=responses,
        halves=halves,
        noise=noise,
    )


def _too_large(arithmetic: Stochastic, weights: Ints) -> bool:
    entries = (weights.size + len(weights)) * arithmetic.length
    return entries > TABLE_ENTRIES and not arithmetic.noisy


@cache
def overlaps(length: int, weight_unit: int, inverted: int = 0) -> Ints:
    """[w, v]: the ones in the AND of the streams of weight w and level v.

    The bits set in `inverted` are flipped in the weight's random number.
    """
    data_numbers, weight_numbers = random_numbers(length.bit_length() - 1)
    points = np.zeros((weight_unit + 1, length + 1), np.uint16)
    points[(weight_numbers ^ inverted) // (length // weight_unit) + 1, data_numbers + 1] = 1
    return points.cumsum(0, np.uint16).cumsum(1, np.uint16)


@compiled
def tabulate(overlaps: Ints, weights: Ints, counts: Ints) -> None:
    """Fill in the ones that each of a neuron's synapses passes, by its source's top bits."""
    length, start = counts.shape[1], 0
    for k in range(len(weights)):
        end = start + abs(weights[k])
        flip = length // 2 - (weights[k] < 0)  # from two's complement to a level
        for top in range(length):
            level = uint64(top ^ flip)
            counts[k, top] = overlaps[end, level] - overlaps[start, level]
        start = end


@compiled
def _tabulate_all(overlaps: Ints, weights: Ints, counts: Ints) -> None:
    for i in range(len(weights)):
        tabulate(overlaps, weights[i], counts[i])


@compiled
def _responses(length: int, gains: Ints, biases: Ints, activations: Ints, tables: Ints) -> Any:
    """[neuron, count]: the activation's output."""
    responses = np.empty((len(gains), length + 1), np.int16)
    per_count = 2 * ONE // length
    for i in range(len(gains)):
        table = tables[activations[i]]
        for ones in range(length + 1):
            responses[i, ones] = activate(ones * per_count - ONE, gains[i], biases[i], table)
    return responses


@inlined
def _stochastic_neurons(p: Plan, window: Ints, fan_in: int) -> None:
    taps, counts, responses, leaks = p.taps, p.counts, p.responses, p.leaks
    first, nodes, spare = p.nodes - len(taps), p.nodes, uint64(p.spare_bits & 15)
    for i in range(len(taps)):
        ones = uint64(0)
        for k in range(fan_in):
            ones += counts[i, k, uint64(np.uint16(window[taps[i, k]])) >> spare]
        old = window[uint64(first + i)]
        window[uint64(nodes + first + i)] = blend(old, responses[i, ones], leaks[i])


@inlined
def _overlap(high: Ints, low: Ints, bits: Any, end: Any, level: Any) -> Any:
    """The ones in the AND of two streams, from the same for streams of half as many bits.

    The level's whole blocks each hold an even share of the weight's ones, and some hold one more.
    """
    high_bits, low_bits = bits >> 1 & 15, bits + 1 >> 1 & 15
    share, extra = end >> high_bits, uint64(end & (1 << high_bits) - 1)
    blocks, rest = level >> low_bits, uint64(level & (1 << low_bits) - 1)
    before, including = np.int64(high[extra, uint64(blocks)]), high[extra, uint64(blocks + 1)]
    return blocks * share + before + low[uint64(share + including - before), rest]


@inlined
def _untabulated_neurons(p: Plan, window: Ints, fan_in: int) -> None:
    taps, weights, (high, low) = p.taps, p.weights, p.halves
    gains, biases, activations, leaks, tables = p.gains, p.biases, p.activations, p.leaks, p.tables
    first, nodes, spare = p.nodes - len(taps), p.nodes, p.spare_bits & 15
    bits = STATE_BITS - spare
    per_weight = (1 << bits) // (len(p.overlaps) - 1)
    for i in range(len(taps)):
        ones, start = 0, 0
        for k in range(fan_in):
            level = (window[taps[i, k]] ^ weights[i, k] >> 31) + ONE >> spare
            end = start + abs(weights[i, k]) * per_weight
            ones += level if k == fan_in - 1 else _overlap(high, low, bits, end, level)
            ones -= _overlap(high, low, bits, start, level) if k else 0
            start = end
        response = activate((ones << spare) - ONE, gains[i], biases[i], tables[activations[i]])
        window[uint64(nodes + first + i)] = blend(window[uint64(first + i)], response, leaks[i])


@compiled
def _noisy_neurons(p: Plan, window: Ints) -> None:
    length, first, (data, select) = p.counts.shape[2], p.nodes - len(p.taps), p.noise
    places, per_weight = window[-2:].view(np.uint16), length // (len(p.overlaps) - 1)
    for node in range(p.channels, p.nodes):
        data_numbers, weight_numbers = data[places[0] :], select[places[1] :]
        places[0] = (places[0] + length) % (len(data) - length)
        places[1] = (places[1] + length) % (len(select) - length)
        if node < first:
            continue
        i, ones, end = node - first, 0, np.int16(0)
        for k in range(p.taps.shape[1]):
            state = ~window[p.taps[i, k]] if p.weights[i, k] < 0 else window[p.taps[i, k]]
            level, start = np.int16(state + ONE >> p.spare_bits), end
            end = np.int16(start + abs(p.weights[i, k]) * per_weight)
            passed = np.int16(0)
            for bit in range(length):
                in_slot = (start <= weight_numbers[bit]) & (weight_numbers[bit] < end)
                passed = np.int16(passed + (in_slot & (data_numbers[bit] < level)))
            ones += int(passed)
        response = p.responses[i, min(ones, length - 1)]
        window[p.nodes + node] = blend(window[node], response, p.leaks[i])


@inlined
def _fixed_neurons(p: Plan, window: Ints, fan_in: int) -> None:
    taps, weights, leaks, tables = p.taps, p.weights, p.leaks, p.tables
    gains, biases, activations = p.gains, p.biases, p.activations
    first, nodes, spare = p.nodes - len(taps), p.nodes, p.spare_bits & 15
    for c in range(nodes, nodes + p.channels):
        window[c] = window[c] >> spare << spare
    for i in range(len(taps)):
        total = 0
        for k in range(fan_in):
            total += weights[i, k] * window[taps[i, k]]
        mean = total >> STATE_BITS - 1 << spare
        response = activate(mean, gains[i], biases[i], tables[activations[i]])
        old = window[uint64(first + i)]
        window[uint64(nodes + first + i)] = blend(old, response, leaks[i]) >> spare << spare


@inlined
def _neurons(p: Plan, window: Ints, fan_in: int) -> None:
    if len(p.halves[0]):
        _untabulated_neurons(p, window, fan_in)
    elif p.stochastic:
        _stochastic_neurons(p, window, fan_in)
    else:
        _fixed_neurons(p, window, fan_in)


@compiled
def advance(p: Plan, window: Ints) -> None:
    """One step. `window` holds the old states, then the new inputs; the rest is filled in."""
    for d in range(len(p.delays)):
        window[uint64(p.nodes + p.channels + d)] = window[p.delays[d]]
    fan_in = p.taps.shape[1]
    if len(p.noise[0]):
        _noisy_neurons(p, window)
    elif fan_in == 3:  # spelt as a constant, so that the compiler unrolls its loop
        _neurons(p, window, 3)
    else:
        _neurons(p, window, fan_in)
