"""The filter bank and the word finder, compiled. Both take rows a batch at a time."""

from typing import Any, NamedTuple

import numpy as np

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.ports import Mark

from .spec import (
    FILTER_BITS,
    FILTER_FRACTION,
    GAIN_BITS,
    LEVEL_BITS,
    LEVEL_FRACTION,
    TUNING_FRACTION,
    FilterBank,
    WordFinder,
)

END_SEQUENCE = int(Mark.END_SEQUENCE)
MOST = (1 << FILTER_BITS - 1) - 1


class FilterBankRunner:
    """Its levels fill words of `bits` bits."""

    def __init__(self, spec: FilterBank, words: int, bits: int = LEVEL_BITS) -> None:
        self._hop, self._spare = spec.hop, bits - LEVEL_BITS
        self._bands = np.array([spec.tunings, spec.dampings], np.int32)
        self._memory = np.zeros((5, words), np.int32), np.zeros(2, np.int64)

    def run(self, rows: Ints, marks: Ints) -> Ints:
        """The frames that end among these samples."""
        most = len(rows) // self._hop + 1 + np.count_nonzero(marks & END_SEQUENCE)
        frames = np.empty((most, self._bands.shape[1]), np.int32)
        samples = np.ascontiguousarray(rows, np.int32).ravel()
        count = _filter(self._hop, self._bands, *self._memory, samples, marks, frames)
        return frames[:count] << self._spare


@inlined
def _resonate(tuning: Any, damping: Any, y1: Any, y2: Any, x: Any) -> Any:
    """In 32 bits throughout, so that many bands go in one vector."""
    high, low = np.int32(y1 >> TUNING_FRACTION), np.int32(y1 & (1 << TUNING_FRACTION) - 1)
    product = np.int32(tuning * high) + np.int32(np.int32(tuning * low) >> TUNING_FRACTION)
    return np.int32(product - y2 + (np.int32(y2 + (x >> 1)) >> (damping & 7)))


@compiled
def _filter(
    hop: int, bands: Ints, states: Ints, place: Ints, samples: Ints, marks: Ints, frames: Ints
) -> int:
    (position, last), count, least, most = place, 0, np.int32(~MOST), np.int32(MOST)
    tunings, dampings = bands[0], bands[1]
    a1, a2, b1, b2, energies = states[0], states[1], states[2], states[3], states[4]
    for t in range(len(samples)):
        change = np.int32(samples[t] - last << FILTER_FRACTION if position else 0)
        for b in range(len(tunings)):
            y = _resonate(tunings[b], dampings[b], a1[b], a2[b], change)
            x, a2[b], a1[b] = np.int32(y - a2[b]), a1[b], min(max(y, least), most)
            y = _resonate(tunings[b], dampings[b], b1[b], b2[b], x)
            x, b2[b], b1[b] = np.int32(y - b2[b]), b1[b], min(max(y, least), most)
            # Energies pass 2^31 only in the longest frames, so they are read as unsigned.
            energies[b] += min(np.int32(x ^ x >> 31), most) >> 2 | 3
        position, last = position + 1, samples[t]
        if position % hop == 0 or marks[t] & END_SEQUENCE:
            for b in range(len(tunings)):
                energy, level = np.int64(np.uint32(energies[b])), -128
                energies[b] = energy >> 1
                while energy >> LEVEL_FRACTION + 1:
                    energy, level = energy >> 1, level + (1 << LEVEL_FRACTION)
                frames[count, b] = level + energy
            count += 1
        if marks[t] & END_SEQUENCE:
            states[:], position = 0, 0
    place[0], place[1] = position, last
    return count


class Found(NamedTuple):
    """Words: the `frames` that revealed them, the `ages` of their ends then, and their rows."""

    frames: Ints
    ages: Ints
    sequences: list[Ints]


class WordFinderRunner:
    """A word finder, from reset."""

    def __init__(self, spec: WordFinder, bands: int) -> None:
        self._limits = (spec.window, spec.pause, spec.shortest)
        self._thresholds = (spec.margin * bands, spec.contrast * bands, spec.depth * bands)
        self._kept: Ints = np.zeros((0, bands), np.int32)

    def run(self, frames: Ints, marks: Ints) -> Found:
        """The words that are revealed among these frames."""
        before, frames = len(self._kept), np.concatenate([self._kept, frames], dtype=np.int32)
        found = np.empty((len(marks) // self._limits[1] + 1, 4), np.int64)
        count, oldest = _find(self._limits, self._thresholds, frames, marks, found)
        self._kept, (now, first, last, _) = frames[oldest:].copy(), found[:count].T
        sequences = [
            2 ** (GAIN_BITS - 1) - 1 - (top - frames[start : end + 1]).clip(0, 2**GAIN_BITS - 1)
            << 16 - GAIN_BITS
            for _, start, end, top in found[:count].tolist()
        ]
        return Found(now - before, np.column_stack([now - first, now - last]), sequences)


@compiled
def _find(
    limits: tuple[int, int, int],
    thresholds: tuple[int, int, int],
    frames: Ints,
    marks: Ints,
    found: Ints,
) -> tuple[int, int]:
    (window, pause, shortest), (margin, contrast, depth) = limits, thresholds
    loudness, before, count, oldest = frames.sum(axis=1), len(frames) - len(marks), 0, 0
    for now in range(before, len(frames)):
        oldest = max(oldest, now + 1 - window)
        recent = loudness[max(oldest, now + 1 - pause) : now + 1]
        floor, peak = recent.min(), loudness[oldest : now + 1].max()
        threshold = max(floor + margin, floor + (peak - floor) // 4, peak - depth)
        if peak - floor >= contrast and recent.max() < threshold:
            first, last, top = -1, -1, -128
            for t in range(now - pause, oldest - 1, -1):
                if first - t > pause:
                    break
                if loudness[t] >= threshold:
                    first, last, top = t, max(last, t), max(top, frames[t].max())
            if last - first + 1 >= shortest:
                found[count, 0], found[count, 1], found[count, 2] = now, first, last
                found[count, 3], count = top, count + 1
            oldest = now + 1
        if marks[now - before] & END_SEQUENCE:
            oldest = now + 1
    return count, oldest


def heard(bank: FilterBank, finder: WordFinder, samples: Ints) -> list[tuple[float, Ints]]:
    """What is found in one recording, the loudest first: its share of the sound, and its rows.

    Only sound above each band's quiet level counts.
    """
    samples = np.pad(samples, (0, finder.closing_frames * bank.hop), "edge")
    frames = FilterBankRunner(bank, bank.bands).run(samples, np.zeros(len(samples), np.uint8))
    found = WordFinderRunner(finder, bank.bands).run(frames, np.zeros(len(frames), np.uint8))
    powers = 4 ** (frames / 2**LEVEL_FRACTION)
    own = powers[: max(1, len(powers) - finder.closing_frames)]
    above = (powers - np.partition(own, len(own) // 10, axis=0)[len(own) // 10]).clip(0).sum(axis=1)
    ends = found.frames[:, None] - found.ages
    shares = [above[first : last + 1].sum() / (above.sum() or 1) for first, last in ends]
    return sorted(zip(shares, found.sequences, strict=True), key=lambda piece: -piece[0])
