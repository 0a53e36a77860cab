"""What a source makes of its sensor's signal, bit for bit."""

import numpy as np

from bitpond.model.base.spec import Ints, signed_range

from .spec import SAMPLE_BITS, Pdm, Source


def samples_of(source: Pdm, bits: Ints) -> Ints:
    """The samples of a one-bit stream that begins at power-up."""
    sums = np.asarray(bits, np.int64)
    for _ in range(source.order):
        sums = sums.cumsum()  # which may wrap, as the chip's do
    x = sums[source.factor - 1 :: source.factor] >> source.sum_bits - SAMPLE_BITS
    x = np.diff(x, source.order, prepend=[0] * source.order)
    half = 1 << SAMPLE_BITS - 1
    x = (x + half // 2) % (2 * half) - half
    samples, offset = np.convolve(x, [-1, 6, -1])[: len(x)] >> 1, 0
    for n, sample in enumerate(samples.tolist()):
        samples[n] = sample = sample - (offset >> source.offset_shift)
        offset += sample
    return samples.clip(*signed_range(SAMPLE_BITS))


def words_of(source: Source, samples: Ints) -> Ints:
    """The core's input words, for all the samples since power-up."""
    words = samples[source.settling :] * source.gain >> SAMPLE_BITS - source.bits
    least, most = signed_range(source.bits)
    return words.clip(least, most) - least * source.unsigned
