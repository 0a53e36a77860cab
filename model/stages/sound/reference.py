"""What the filter bank and the word finder compute, on one sequence. Slow and plain."""

from collections.abc import Iterator

import numpy as np

from bitpond.model.base.spec import Ints, signed_range

from .spec import (
    FILTER_BITS,
    FILTER_FRACTION,
    GAIN_BITS,
    LEVEL_FRACTION,
    TUNING_FRACTION,
    FilterBank,
    WordFinder,
)


def levels(bank: FilterBank, samples: Ints) -> Ints:
    """[frame, band], from -128 up. The last frame may have fewer samples."""
    tunings, dampings, limits = np.array(bank.tunings), bank.dampings, signed_range(FILTER_BITS)
    past, energies, frames = np.zeros((2, 2, bank.bands), int), np.zeros(bank.bands, int), []
    for count, change in enumerate(np.diff(samples, prepend=samples[0]).tolist(), 1):
        x = change << FILTER_FRACTION
        for resonator in past:
            y1, y2 = resonator.copy()
            y = (tunings * y1 >> TUNING_FRACTION) - y2 + (y2 + (x >> 1) >> dampings)
            resonator[:], x = (y.clip(*limits), y1), y - y2
        energies += np.maximum(x, ~x).clip(0, limits[1]) >> 2 | 3  # hides the filters' rounding
        if count % bank.hop == 0 or count == len(samples):
            frames.append([_logarithm(energy) - 128 for energy in energies.tolist()])
            energies >>= 1
    return np.array(frames)


def _logarithm(energy: int) -> int:
    shift = max(0, energy.bit_length() - LEVEL_FRACTION - 1)
    return (shift << LEVEL_FRACTION) + (energy >> shift)


def words(finder: WordFinder, frames: Ints) -> Iterator[tuple[int, int, int, Ints]]:
    """For each word: the frame that reveals it, its first and last, and its rows."""
    loudness, bands, oldest = frames.sum(axis=1), frames.shape[1], 0
    for now in range(len(frames)):
        oldest = max(oldest, now + 1 - finder.window)
        kept = loudness[oldest : now + 1]
        floor, peak = kept[-finder.pause :].min(), kept.max()
        margin = max(finder.margin * bands, (peak - floor) // 4)
        threshold = max(floor + margin, peak - finder.depth * bands)
        loud = oldest + np.flatnonzero(kept >= threshold)
        if peak - floor < finder.contrast * bands or now - loud[-1] < finder.pause:
            continue
        loud = np.split(loud, np.flatnonzero(np.diff(loud) > finder.pause) + 1)[-1]
        first, last, oldest = int(loud[0]), int(loud[-1]), now + 1
        if last - first + 1 >= finder.shortest:
            below = (frames[loud].max() - frames[first : last + 1]).clip(0, 2**GAIN_BITS - 1)
            yield now, first, last, 2 ** (GAIN_BITS - 1) - 1 - below << 16 - GAIN_BITS
