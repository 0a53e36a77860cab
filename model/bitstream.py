"""Stochastic arithmetic, bit by bit.

A stream is a boolean array whose last axis is time. Its unipolar value is the share of ones, in
0..1; its bipolar value stretches that to -1..1.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .base.spec import Floats, Ints, check_range
from .lfsr import taps

Stream: TypeAlias = NDArray[np.bool_]


def lfsr(bits: int, seed: int = 1, *, with_zero: bool = True) -> Ints:
    """One period of a maximal-length LFSR, starting from `seed`.

    A plain LFSR visits every number but 0. `with_zero` splices that state in, so that a period
    holds each of the 2**bits numbers once and a stream made from it holds its value exactly.
    """
    tapped = sum(1 << tap for tap in taps(bits))
    mask = (1 << bits) - 1
    check_range("an LFSR's seed", seed, 0 if with_zero else 1, mask)
    numbers, state = [], seed
    for _ in range(mask + with_zero):
        numbers.append(state)
        shifted = state << 1 & mask
        feedback = (state & tapped).bit_count() & 1
        state = shifted | feedback ^ (with_zero and shifted == 0)
    return np.array(numbers)


def reverse_bits(numbers: ArrayLike, bits: int) -> Ints:
    """The same register, wired up backwards.

    Paired with the original it forms a Hammersley point set: streams made from the two multiply
    with an error of about one count, where independent streams would be off by sqrt(L) / 2.
    """
    numbers = np.asarray(numbers)
    return np.sum([(numbers >> bit & 1) << bits - 1 - bit for bit in range(bits)], axis=0)


def sng(level: ArrayLike, numbers: ArrayLike) -> Stream:
    """A stochastic number generator: 1 wherever the random number is below `level`."""
    return np.asarray(numbers) < np.asarray(level)[..., None]


def unipolar_stream(value: ArrayLike, numbers: Ints) -> Stream:
    """The stream of a value in 0..1, from one period of an LFSR."""
    check_range("a unipolar value", value, 0, 1)
    return sng(np.rint(np.asarray(value) * len(numbers)) + numbers.min(), numbers)


def bipolar_stream(value: ArrayLike, numbers: Ints) -> Stream:
    """The stream of a value in -1..1, from one period of an LFSR."""
    check_range("a bipolar value", value, -1, 1)
    return unipolar_stream((np.asarray(value) + 1) / 2, numbers)


def count(stream: Stream) -> Ints:
    """The number of ones."""
    return np.asarray(np.count_nonzero(stream, axis=-1))


def unipolar_value(stream: Stream) -> Floats:
    """The value of a stream, read as 0..1."""
    return count(stream) / np.float64(stream.shape[-1])


def bipolar_value(stream: Stream) -> Floats:
    """The value of a stream, read as -1..1."""
    return 2 * unipolar_value(stream) - 1


def and_multiply(a: Stream, b: Stream) -> Stream:
    """The product of two uncorrelated unipolar streams."""
    return a & b


def xnor_multiply(a: Stream, b: Stream) -> Stream:
    """The product of two uncorrelated bipolar streams."""
    return ~(a ^ b)


def mux_add(a: Stream, b: Stream, select: Stream) -> Stream:
    """The weighted mean s a + (1 - s) b, where s is the unipolar value of `select`."""
    return np.where(select, a, b)


def slots(widths: ArrayLike, numbers: Ints) -> Stream:
    """Weight streams that share out a period: stream k has `widths[k]` ones, and none overlap."""
    ends = np.cumsum(widths, axis=-1)
    return sng(ends, numbers) & ~sng(ends - widths, numbers)


def weighted_mux(streams: Stream, weights: Stream) -> Stream:
    """The weighted sum of several streams: AND each with its slot, and merge."""
    return np.asarray(and_multiply(streams, weights).any(axis=-2))


def correlation(a: Stream, b: Stream) -> float:
    """Stochastic cross-correlation (SCC) of two streams.

    It is 1 where their ones overlap as much as they can, -1 where as little, and 0 where AND
    gives the exact product.
    """
    p, q = float(unipolar_value(a)), float(unipolar_value(b))
    excess = float(unipolar_value(a & b)) - p * q
    room = min(p, q) - p * q if excess > 0 else p * q - max(p + q - 1, 0)
    return excess / room if excess and room else 0.0
