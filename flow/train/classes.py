"""Keeping data back from the designs that pool their states, and scoring them on it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from bitpond.learn import nmse
from bitpond.learn.baselines import pooled_baseline, smoothed_baseline
from bitpond.learn.words.inside import word_rows
from bitpond.model import InputError, Microphone
from bitpond.model.base.spec import Flags, Ints

from .outcome import Split, Trained

GAP_SHARE, LONGEST_GAP = 0.15, 512
"""The rows left out on each side of a test stretch, as a share of a label's usual run."""


class LabelSplit(Split):
    """A class for each sequence. Every class is kept back in the same share."""

    def again(self, share: float) -> "LabelSplit":
        try:
            xs, test_xs, ys, test_ys = train_test_split(
                self.xs, self.ys, test_size=share, stratify=self.ys, random_state=0
            )
        except ValueError:
            raise InputError(
                "too few sequences to keep some of every class for testing: "
                "raise --test-share, give a --test file, or set --test-share 0"
            ) from None
        return replace(self, xs=xs, ys=ys, test_xs=test_xs, test_ys=test_ys)

    def error(self, estimator: Any) -> float:
        return float(np.mean(estimator.predict(self.test_xs) != self.test_ys))

    def scored(self, estimator: Any) -> Trained:
        if not self.test_xs:
            return Trained(estimator.design_, "accuracy", None, {}, len(self.xs), 0)
        plain = self._no_reservoir(estimator.design_)
        return _accuracy(estimator, self.ys, self.test_ys, estimator.predict(self.test_xs), plain)

    def _no_reservoir(self, design: Any) -> Any:
        return pooled_baseline(self.xs, self.ys, self.test_xs, design.core.segments)


@dataclass(frozen=True)
class WordSplit(LabelSplit):
    """Recordings of one word each, as a `microphone` gives them."""

    microphone: Microphone

    def _fit(self, estimator: Any, **options: Any) -> Any:
        return estimator.fit(self.xs, self.ys, microphone=self.microphone, **options)

    def _no_reservoir(self, design: Any) -> Any:
        known, tested = (word_rows(design, xs) for xs in (self.xs, self.test_xs))
        return pooled_baseline(known, self.ys, tested, len(design.core.weights))


class ValueSplit(Split):
    """A number for each sequence. Those kept back are drawn from all along the file."""

    def again(self, share: float) -> "ValueSplit":
        order = np.random.default_rng(0).permutation(len(self.xs))
        test, rest = map(np.sort, np.split(order, [max(2, round(share * len(order)))]))
        xs, test_xs = ([self.xs[n] for n in part] for part in (rest, test))
        return replace(self, xs=xs, ys=self.ys[rest], test_xs=test_xs, test_ys=self.ys[test])

    def error(self, estimator: Any) -> float:
        return nmse(estimator.predict(self.test_xs), self.test_ys)

    def scored(self, estimator: Any) -> Trained:
        design, sizes = estimator.design_, (len(self.xs), len(self.test_xs))
        if not self.test_xs:
            return Trained(design, "nmse", None, {}, *sizes)
        targets = self.test_ys[:, None]
        guesses = {
            "design": design.predict(self.test_xs),
            "no_reservoir": pooled_baseline(self.xs, self.ys, self.test_xs, 1, classes=False),
            "mean": np.full(targets.shape, self.ys.mean()),
        }
        errors = {n: [float(np.sqrt(np.mean((g - targets) ** 2)))] for n, g in guesses.items()}
        scores = {name: nmse(guess, targets) for name, guess in guesses.items()}
        score = scores.pop("design")
        return Trained(
            design, "nmse", score, scores, *sizes, targets, guesses["design"], errors=errors
        )


@dataclass(frozen=True)
class StreamSplit(Split):
    """A class for each row, or None. A fitted piece began at a sequence and row in `pieces`."""

    pieces: list[tuple[int, int]] = field(default_factory=list)

    def again(self, share: float) -> "StreamSplit":
        """Each class's last stretches are kept back, and the rows next to them are not fitted."""
        labels, starts = np.concatenate(self.ys), np.cumsum([0, *map(len, self.ys)])
        tested, gap = _last_stretches(pd.factorize(labels)[0], starts, share)
        xs, ys, pieces = [], [], []
        for number, own in enumerate(np.split(tested, starts[1:-1])):
            near = pd.Series(own).rolling(2 * gap + 1, 1, center=True).max().to_numpy(bool)
            for start, end in np.flatnonzero(np.diff(near, prepend=True, append=True)).reshape(
                -1, 2
            ):
                xs.append(self.xs[number][start:end])
                ys.append(self.ys[number][start:end])
                pieces.append((number, start))
        if lost := {*labels[tested]} - {label for part in ys for label in part}:
            raise InputError(
                f"too few rows of {lost.pop()!r} to keep some back for testing: "
                "give a --test file, or set --test-share 0"
            )
        labels[~tested] = None
        test_ys = np.split(labels, starts[1:-1])
        return StreamSplit(xs, ys, self.xs, test_ys, pieces)

    def error(self, estimator: Any) -> float:
        return float(1 - estimator.score(self.test_xs, self.test_ys))

    def scored(self, estimator: Any) -> Trained:
        design, (labels, fitted) = estimator.design_, _known(self.ys)
        if not self.test_xs:
            return Trained(design, "accuracy", None, {}, len(labels), 0)
        (truth, tested), rows = _known(self.test_ys), 1 << design.core.smoothing_bits
        if not len(truth):
            raise InputError("no test row has a label to score against")
        plain = smoothed_baseline(self.xs, fitted, labels, self.test_xs, rows)[tested]
        return _accuracy(estimator, labels, truth, design.predict(self.test_xs)[tested], plain)


def _last_stretches(codes: Ints, starts: Ints, share: float) -> tuple[Flags, int]:
    """A share of each class's rows, in whole runs unless one is too long, and a gap to leave."""
    known, tested = np.flatnonzero(codes >= 0), np.zeros(len(codes), bool)
    changes = np.diff(codes[known]) | np.diff(starts.searchsorted(known, "right"))
    runs = np.split(known, np.flatnonzero(changes) + 1)
    wanted = share * np.bincount(codes[known])
    left = wanted.copy()
    for run in runs[::-1]:
        if left[code := codes[run[0]]] > 0:
            whole = len(run) <= left[code] + wanted[code] * min(0.5, (1 - share) / 2)
            if whole or left[code] > wanted[code] / 2:
                tested[run if whole else run[-int(np.ceil(left[code])) :]] = True
            left[code] -= len(run)
    return tested, int(min(GAP_SHARE * np.median([r[-1] - r[0] for r in runs]), LONGEST_GAP)) + 1


def _known(parts: list[np.ndarray]) -> tuple[np.ndarray, Flags]:
    """The labels that there are, and which rows have one."""
    labels = np.concatenate(parts)
    known = ~pd.isna(labels)
    return np.array(labels[known].tolist()), known


def _accuracy(estimator: Any, fitted: Any, truth: Any, predictions: Any, plain: Any) -> Trained:
    names, counts = np.unique(fitted, return_counts=True)
    guesses = {"no_reservoir": plain, "majority": names[counts.argmax()]}
    baselines = {name: float(np.mean(guess == truth)) for name, guess in guesses.items()}
    score, sizes = float(np.mean(predictions == truth)), (len(fitted), len(truth))
    return Trained(estimator.design_, "accuracy", score, baselines, *sizes, truth, predictions)
