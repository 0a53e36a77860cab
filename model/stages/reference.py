"""What each stage computes, on a whole run from reset.

Training uses these, and the compiled model is tested against them.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Mark

from .conditioning import OUTSIDE, Codes, Decimation, Limits
from .spec import (
    NONE,
    POOLED_BITS,
    STEP_FEATURE,
    Anchors,
    Differencing,
    Envelopes,
    FreeRun,
    Hysteresis,
    InputStage,
    OutputFeedback,
    Pooling,
    Smoothing,
)


def words_of_codes(stage: Codes, rows: Ints, bits: int) -> Ints:
    """Rows of codes as words of so many bits."""
    lows, highs, centres, shifts = np.array(stage.spans(bits)).T
    return np.floor((rows.clip(lows, highs) - centres) * 2.0**shifts).astype(np.int64)


def with_outside(stage: Limits, rows: Ints) -> Ints:
    """Rows, and after each the word that says whether it left its limits."""
    lows, highs = np.array(stage.bounds).T
    outside = ((rows < lows) | (rows > highs)).any(axis=1)
    return np.column_stack([rows, outside * np.int32(OUTSIDE)])


def decimated(stage: Decimation, rows: Ints) -> Ints:
    """The steps of one whole sequence."""
    sums, box = rows.astype(np.int64), np.ones(stage.factor, np.int64)
    for _ in range(stage.order):
        sums = np.apply_along_axis(np.convolve, 0, sums, box)[: len(rows)]
    steps = sums[stage.factor - 1 :: stage.factor] // stage.factor**stage.order
    return np.vstack([steps, rows[-1:]]) if len(rows) % stage.factor else steps


def before(
    stages: Iterable[InputStage], rows: Ints, marks: Ints, outputs: Ints | None = None
) -> Ints:
    """What some stages make of input rows. Those that read outputs are given `outputs`, or 0."""
    rows = rows.astype(np.int64)

    def last(picked: tuple[int, ...]) -> Ints:
        if outputs is None:
            return np.zeros((len(rows), len(picked)), np.int64)
        return np.roll(outputs[:, list(picked)], 1, axis=0) * ~_starts(marks)[:, None]

    for stage in stages:
        match stage:
            case FreeRun(fed):
                replaced = np.outer(marks & Mark.FEED_BACK != 0, np.not_equal(fed, NONE))
                rows = np.where(replaced, last(fed), rows)
            case Differencing(inputs):
                rows = _state(differences(rows, marks, inputs))
            case Envelopes(pairs):
                powers = (rows[:, list(pairs)] ** 2).sum(axis=2)
                rows = np.hstack([rows, _state(np.sqrt(powers).astype(np.int64))])
            case OutputFeedback(fed):
                rows = np.hstack([rows, _state(last(fed))])
    return rows


def differences(rows: Ints, marks: Ints, channels: tuple[int, ...]) -> Ints:
    """Rows with some channels replaced by their change within each sequence, unsaturated."""
    taken, picked = rows.astype(np.int64), list(channels)
    changes = np.diff(taken[:, picked], axis=0, prepend=taken[:1, picked])
    taken[:, picked] = changes * ~_starts(marks)[:, None]
    return taken


def anchor_words(stage: Anchors, rows: Ints) -> Ints:
    """What is added to each output."""
    return rows[:, list(stage.inputs)] * np.not_equal(stage.inputs, NONE)


def pooled(stage: Pooling, states: Ints, marks: Ints) -> Ints:
    """[segment, node]: the sums for one sequence, with the step's constant as a last node."""
    features = np.column_stack(
        [states >> STATE_BITS - POOLED_BITS, np.full(len(states), STEP_FEATURE)]
    )
    ends = marks & Mark.END_SEGMENT != 0
    segments = np.minimum(ends.cumsum() - ends, stage.segments - 1)
    parts = (features[segments == s][: 1 << stage.step_bits] for s in range(stage.segments))
    return np.array([part.sum(axis=0) for part in parts])


def smoothed(stage: Smoothing, states: Ints) -> Ints:
    """[row, node]: the sums after each row of one sequence, with the step's constant as a last."""
    sums = [np.zeros(states.shape[1] + 1, np.int64)]
    for row in states >> STATE_BITS - POOLED_BITS:
        sums.append(sums[-1] + np.r_[row, STEP_FEATURE] - (sums[-1] >> stage.bits))
    return np.array(sums[1:])


def favoured(stage: Hysteresis, scores: Ints) -> Ints:
    """One sequence's rows of scores, as `Hysteresis` passes them on."""
    scores = scores.copy()
    for before, row in pairwise(scores):
        row[before.argmax()] += stage.margin
    return scores


def with_winner(scores: Ints) -> Ints:
    """Rows of scores as `ArgMax` passes them on."""
    return np.column_stack([scores, scores.argmax(axis=1)])


def _starts(marks: Ints) -> np.ndarray:
    return np.concatenate([[True], marks & Mark.END_SEQUENCE != 0])[:-1]


def _state(words: Ints) -> Ints:
    return words.clip(*signed_range(STATE_BITS))
