"""Training data, as the reservoir will see it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.model import Backend, InputError, Mark
from bitpond.model.base.spec import Flags, Floats, Ints
from bitpond.model.core.kernel import Pool

MIN_ROWS = 5
BATCH_STATES = 1 << 21
HELD_OUT_EVERY = 8
HELD_OUT_BLOCKS = 10


@dataclass(frozen=True)
class TrainingSet:
    """Input rows with their marks and targets.

    `scored` rows are those past each sequence's `washout` whose values are known. Those of them
    that are `held_out` never shape the network, so that they can judge it. `pairs` are the
    channels that are the I and Q of one signal, in one unit and with 0 at 0.
    """

    rows: Ints
    marks: Ints
    targets: Floats
    scored: Flags
    held_out: Flags
    washout: int = 0
    pairs: tuple[tuple[int, int], ...] = ()

    def widened(
        self, envelopes: tuple[tuple[int, int], ...], output_feedback: tuple[int, ...] = ()
    ) -> "TrainingSet":
        """With the channels that a core adds: the last targets stand in for its last outputs."""
        if not envelopes and not output_feedback:
            return self
        sizes = [np.sqrt((self.rows[:, pair].astype(float) ** 2).sum(axis=1)) for pair in envelopes]
        begun = sequence_ages(self.marks) > 0
        past = [np.roll(np.rint(self.targets[:, m]), 1) * begun for m in output_feedback]
        rows = np.column_stack([self.rows, *sizes, *past]).clip(-(2**15), 2**15 - 1)
        return replace(self, rows=rows.astype(np.int32))

    def excerpt(self, size: int) -> "TrainingSet":
        """About `size` rows, in windows spread over the whole, each with its own washout."""
        if len(self.rows) <= size:
            return self
        washout = self.washout
        windows = max(1, min(8, size // (4 * washout + 1)))
        length = size // windows
        scored = np.flatnonzero(self.scored)
        lead_in = min(washout, length // 2)
        ends = scored[np.linspace(0, len(scored) - 1, windows + 1).astype(int)[1:]]
        picks = np.maximum(ends, length - 1)[:, None] + np.arange(1 - length, 1)
        marks, settled = self.marks[picks], self.scored[picks] & (np.arange(length) >= lead_in)
        marks[:, -1] = Mark.END_SEQUENCE
        picks = picks.ravel()
        held_out = self.held_out[picks] & settled.ravel()
        return TrainingSet(
            self.rows[picks],
            marks.ravel(),
            self.targets[picks],
            settled.ravel(),
            held_out,
            washout,
            self.pairs,
        )


def hold_out(scored: np.ndarray) -> np.ndarray:
    """An eighth of the scored rows, in blocks spread over time that end with the latest rows."""
    rows = np.flatnonzero(scored)[::-1]
    block = int(np.clip(len(rows) // (HELD_OUT_EVERY * HELD_OUT_BLOCKS), 1, 200))
    held_out = np.zeros_like(scored)
    held_out[rows[np.arange(len(rows)) // block % HELD_OUT_EVERY == 0]] = True
    return held_out


def usual_washout(xs: list[Floats]) -> int:
    """A tenth of a sequence, up to 200 rows."""
    return min(200, int(np.median([len(x) for x in xs])) // 10)


def past_washout(xs: list[Floats], washout: int, unknown: Flags) -> Flags:
    """For each row of some sequences, whether it counts."""
    scored = np.concatenate([np.arange(len(x)) >= washout for x in xs]) & ~unknown
    if scored.sum() < MIN_ROWS:
        gaps = f", with {unknown.sum()} rows of missing or wild values," if unknown.any() else ""
        raise InputError(
            f"too little data: a washout of {washout}{gaps} leaves {scored.sum()} of "
            f"{len(scored)} sample(s), and fitting needs at least {MIN_ROWS}. X is read as "
            f"(steps, channels), and has shape {xs[0].shape}"
        )
    return scored


def batches(
    runner: Pool | Backend, training: TrainingSet, nodes: int
) -> Iterator[tuple[Ints, Floats, Any]]:
    """The states, targets and held-out flags of the scored rows, a part at a time."""
    size = max(1, BATCH_STATES // nodes)
    for start in range(0, len(training.rows), size):
        part = slice(start, start + size)
        states = runner.run(training.rows[part], training.marks[part], states=True).states
        scored = training.scored[part]
        yield states[scored], training.targets[part][scored], training.held_out[part][scored]


def sequence_ages(marks: Ints) -> Ints:
    """For each row, how many of its sequence came before it."""
    rows = np.arange(len(marks))
    starts = np.r_[True, marks[:-1] & Mark.END_SEQUENCE != 0]
    return np.asarray(rows - np.maximum.accumulate(rows * starts))
