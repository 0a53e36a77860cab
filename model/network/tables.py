"""What streams come to, without the streams.

The LFSR restarts every step, so what a stochastic synapse adds to the count depends only on its
source's level, and what a neuron answers depends only on that count.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import uint64

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints

from .definition import ONE, activate, random_numbers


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
def tabulate_all(overlaps: Ints, weights: Ints, counts: Ints) -> None:
    for i in range(len(weights)):
        tabulate(overlaps, weights[i], counts[i])


@compiled
def tabulate_responses(
    length: int, gains: Ints, biases: Ints, activations: Ints, tables: Ints
) -> Any:
    """[neuron, count]: the activation's output."""
    responses = np.empty((len(gains), length + 1), np.int16)
    per_count = 2 * ONE // length
    for i in range(len(gains)):
        table = tables[activations[i]]
        for ones in range(length + 1):
            responses[i, ones] = activate(ones * per_count - ONE, gains[i], biases[i], table)
    return responses


@inlined
def overlap(high: Ints, low: Ints, bits: Any, end: Any, level: Any) -> Any:
    """The ones in the AND of two streams, from the same for streams of half as many bits.

    The level's whole blocks each hold an even share of the weight's ones, and some hold one more.
    """
    high_bits, low_bits = bits >> 1 & 15, bits + 1 >> 1 & 15
    share, extra = end >> high_bits, uint64(end & (1 << high_bits) - 1)
    blocks, rest = level >> low_bits, uint64(level & (1 << low_bits) - 1)
    before, including = np.int64(high[extra, uint64(blocks)]), high[extra, uint64(blocks + 1)]
    return blocks * share + before + low[uint64(share + including - before), rest]
