"""What a reservoir computes, bit by bit. Slow and plain: `kernel` is tested against it."""

from functools import cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from bitpond.model.base.spec import Ints
from bitpond.model.bitstream import (
    count,
    lfsr,
    reverse_bits,
    slots,
    sng,
    weighted_mux,
    xnor_multiply,
)

from .activation import DRIVE_BITS, SEGMENT_BITS
from .arithmetic import NOISE_LFSRS, STATE_BITS, Fixed, Stochastic
from .spec import BIAS_FRACTION, GAIN_FRACTION, LEAK_FRACTION, Reservoir

ONE = 1 << STATE_BITS - 1


@cache
def random_numbers(bits: int) -> tuple[Ints, Ints]:
    """What the data SNGs and the weight SNGs compare with: one LFSR, read in both directions."""
    numbers = lfsr(bits)
    return numbers, reverse_bits(numbers, bits)


@cache
def noise_numbers(bits: int) -> tuple[Ints, Ints]:
    """The same for a noisy reservoir: the low bits of two long LFSRs, for a period of each.

    The MUX passes one data stream at a time, so synapses can share an LFSR and stay independent.
    """
    data, weights = (lfsr(width, seed, with_zero=False) for width, seed in NOISE_LFSRS)
    return data % (1 << bits), weights % (1 << bits)


def stochastic_mean(arithmetic: Stochastic, states: Ints, weights: Ints, turn: int = 0) -> int:
    """A weighted mean, by streams: compare, AND, merge, count. `turn` neurons came before it."""
    bits, length = arithmetic.operand_bits, arithmetic.length
    data_numbers, weight_numbers = random_numbers(bits)
    if arithmetic.noisy:
        times = turn * length + np.arange(length)
        data_numbers, weight_numbers = (n.take(times, mode="wrap") for n in noise_numbers(bits))
    signed = np.where(weights < 0, ~states, states)  # an inverter gives the sign
    data = sng(signed + ONE >> STATE_BITS - bits, data_numbers)
    shares = slots(np.abs(weights) * (length // arithmetic.weight_unit), weight_numbers)
    ones = min(int(count(weighted_mux(data, shares))), length - 1)
    return (ones << STATE_BITS - bits) - ONE


def fixed_mean(arithmetic: Fixed, states: Ints, weights: Ints) -> int:
    """A weighted mean, by multipliers, rounded down to the width."""
    spare = STATE_BITS - arithmetic.width
    return int(states @ weights) // arithmetic.weight_unit >> spare << spare


def stochastic_product(arithmetic: Stochastic, states: Ints, weights: Ints) -> int:
    """The XNOR of two streams. The first is made as a weight's is, and is rounded like one."""
    bits, length = arithmetic.operand_bits, arithmetic.length
    data_numbers, weight_numbers = random_numbers(bits)
    levels = np.where(weights < 0, ~states, states) + ONE >> STATE_BITS - bits
    step = length // arithmetic.weight_unit
    factor = sng((levels[0] + step // 2) // step * step, weight_numbers)
    ones = min(int(count(xnor_multiply(factor, sng(levels[1], data_numbers)))), length - 1)
    return (ones << STATE_BITS - bits) - ONE


def fixed_product(arithmetic: Fixed, states: Ints, weights: Ints) -> int:
    """The first state times the weighted mean of the others, rounded down to the width."""
    spare = STATE_BITS - arithmetic.width
    return int(states[0]) * fixed_mean(arithmetic, states, weights) // ONE >> spare << spare


@register_jitable(inline="always")
def table_place(mean: Any, gain: Any, bias: Any) -> Any:
    """Scale and shift a mean into a drive, counted from the table's first knot."""
    drive = np.int32(mean * gain) >> GAIN_FRACTION
    drive = np.int32(drive + (bias << STATE_BITS - 1 - BIAS_FRACTION) + (1 << DRIVE_BITS - 1))
    return min(max(drive, np.int32(0)), np.int32((1 << DRIVE_BITS) - 1))


@register_jitable(inline="always")
def between(low: Any, high: Any, place: Any) -> Any:
    """The value at a place, from the knots on either side."""
    return low + (np.int32((high - low) * (place & (1 << SEGMENT_BITS) - 1)) >> SEGMENT_BITS)


@register_jitable(inline="always")
def activate(mean: Any, gain: Any, bias: Any, table: Ints) -> Any:
    """A neuron's response to a mean."""
    place = table_place(mean, gain, bias)
    knot = np.uint32(place >> SEGMENT_BITS)
    return between(table[knot], table[np.uint32(knot + 1)], place)


@register_jitable(inline="always")
def blend(old: Any, new: Any, leak: Any) -> Any:
    """(1 - leak) old + leak new, rounded down."""
    return old * ((1 << LEAK_FRACTION) - leak) + new * leak >> LEAK_FRACTION


def run(reservoir: Reservoir, rows: Ints) -> Ints:
    """Every node's state after each row of one sequence."""
    r, arithmetic = reservoir, reservoir.arithmetic
    kept, start = -1 << STATE_BITS - arithmetic.state_bits, r.lags.max(initial=1)
    states = np.zeros((start + len(rows), r.nodes), np.int64)
    for time, inputs in enumerate(rows):
        before, now = states[start + time - 1], states[start + time]
        now[: r.channels] = np.asarray(inputs, np.int64) & kept
        now[r.channels : r.first_active] = before[r.delays]
        for i, node in enumerate(range(r.first_active, r.nodes)):
            synapses = states[start + time - r.lags[i], r.sources[i]], r.weights[i]
            if isinstance(arithmetic, Fixed):
                mean = (fixed_product if i in r.products else fixed_mean)(arithmetic, *synapses)
            elif i in r.products:
                mean = stochastic_product(arithmetic, *synapses)
            else:
                mean = stochastic_mean(arithmetic, *synapses, time * r.neurons + node - r.channels)
            response = activate(mean, r.gains[i], r.biases[i], r.tables[r.activations[i]])
            now[node] = blend(int(before[node]), response, r.leaks[i]) & kept
    return states[start:]
