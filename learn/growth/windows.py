"""Training rows in real numbers, cut into windows that each start from reset."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from bitpond.learn.training_set import TrainingSet, sequence_ages
from bitpond.model import Mark
from bitpond.model.base.spec import Ints
from bitpond.model.network.definition import ONE

from .network import Reals

WINDOW = 2500
SEEDS = 1 << 17

Span: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class Windows:
    """`signals` is [channel, row] and `targets` [output, row], in shares of full scale.

    `ages` counts the rows since a reset. `fitted` and `held_out` are row numbers, and `spans` the
    windows' bounds. A neuron's rounding noise is a stretch of `noise`.
    """

    signals: Reals
    targets: Reals
    ages: Ints
    fitted: Ints
    held_out: Ints
    spans: list[Span]
    noise: Reals
    floor: float = 1 / (12 * ONE**2)
    """The squared error of rounding an output."""
    _tapped: dict[bytes, Reals] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, training: TrainingSet, lead_in: int, most: int) -> "Windows":
        """Up to about `most` rows, spread over the whole. A cut costs `lead_in` unscored rows."""
        total, ages = len(training.rows), sequence_ages(training.marks)
        count = max(1, total // max(min(WINDOW, most), 4 * lead_in))
        bounds = np.linspace(0, total, count + 1).astype(int)
        useful = np.flatnonzero(np.add.reduceat(training.scored, bounds[:-1], dtype=int))
        wanted = int(np.clip(round(most * count / total), 1, len(useful)))
        chosen = useful[np.linspace(len(useful) - 1, 0, wanted).round().astype(int)[::-1]]
        parts = [
            np.arange(a - min(lead_in, ages[a]), bounds[w + 1])
            for w, a in zip(chosen, bounds[chosen], strict=True)
        ]
        picks, places = np.concatenate(parts), np.concatenate([p - p[0] for p in parts])
        own = np.concatenate([p >= bounds[w] for p, w in zip(parts, chosen, strict=True)])
        scored, held_out = training.scored[picks] & own, training.held_out[picks]
        fitted = np.flatnonzero(scored & ~held_out)
        judged = np.flatnonzero(scored & held_out)
        return cls(
            signals=np.ascontiguousarray(training.rows[picks].T / ONE, np.float32),
            targets=np.ascontiguousarray(training.targets[picks].T / ONE),
            ages=np.minimum(ages[picks], places).astype(np.int32),
            fitted=fitted if len(fitted) else judged,
            held_out=judged if len(judged) else fitted,
            spans=list(pairwise(np.cumsum([0, *map(len, parts)]).tolist())),
            noise=np.random.default_rng(0).standard_normal(len(picks) + SEEDS, np.float32),
        )

    def tapped(self, taps: Ints) -> Reals:
        """The states of some (channel, age) taps, and a row of ones.

        A channel beyond the signals is the first target, a step late.
        """
        if (key := taps.tobytes()) not in self._tapped:
            late = np.roll(self.targets[:1], 1).clip(-1, 1) * (self.ages > 0)
            signals = np.vstack([self.signals, late])
            rows = [np.roll(signals[c], age) * (self.ages >= age) for c, age in taps]
            self._tapped[key] = np.array([*rows, np.ones(len(self.ages))], np.float32)
        return self._tapped[key]


def end_marks(ages: Ints) -> Ints:
    """The marks that reset a core where rows of these ages start afresh."""
    return np.where(np.roll(ages, -1), 0, Mark.END_SEQUENCE).astype(np.uint8)
