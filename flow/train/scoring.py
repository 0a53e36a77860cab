"""Keeping data back, and scoring a design on it beside trivial methods."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from bitpond.host.dataset import Dataset
from bitpond.learn import nmse
from bitpond.learn.baselines import LinearBaseline, pooled_baseline
from bitpond.model import Design, InputError
from bitpond.model.base.spec import Floats, check_range

BASELINE_TITLES = {
    "persistence": "repeat the last value",
    "linear": "ridge on the last 20 samples",
    "mean": "the training mean",
    "no_reservoir": "the same readout, no reservoir",
    "majority": "the commonest class",
}


@dataclass(frozen=True)
class Trained:
    """A design and its test `score`, by `measure`, beside the baselines'. Untested, it is None."""

    design: Design
    measure: str
    score: float | None
    baselines: dict[str, float]
    train_size: int
    test_size: int
    test_targets: Any = None
    test_predictions: Any = None
    spectral_radius: float | None = None

    @property
    def measure_title(self) -> str:
        """The measure's name in a sentence."""
        return "NMSE" if self.measure == "nmse" else self.measure

    @property
    def unit(self) -> str:
        """What the sizes count."""
        return "rows" if self.measure == "nmse" else "sequences"

    def table(self) -> dict[str, str]:
        """The design's score and then the baselines', as text, by title."""
        scores = {"this design": self.score}
        scores |= {BASELINE_TITLES[name]: score for name, score in self.baselines.items()}
        form = ".3g" if self.measure == "nmse" else ".1%"
        return {title: f"{score:{form}}" for title, score in scores.items()}

    def figures(self) -> dict[str, Any]:
        """The sizes and scores, by name."""
        sizes = {"train_size": self.train_size, "test_size": self.test_size}
        return sizes | {f"test_{self.measure}": self.score, "baselines": self.baselines}

    @property
    def beats_baselines(self) -> bool:
        """Whether the design scores better than every trivial method."""
        sign = -1 if self.measure == "nmse" else 1
        return all(sign * (self.score or 0) > sign * other for other in self.baselines.values())


@dataclass(frozen=True)
class Split:
    """Sequences to fit and sequences to test on, with their targets or labels."""

    xs: list[Floats]
    ys: Any
    test_xs: list[Floats]
    test_ys: Any

    def again(self, share: float) -> "Split":
        """The fitting part alone, with a share of it kept back."""
        raise NotImplementedError

    def error(self, estimator: Any) -> float:
        """A fitted estimator's test NMSE, or the share of its test labels that are wrong."""
        raise NotImplementedError

    def scored(self, estimator: Any) -> Trained:
        """A fitted estimator's design, with its test score and the baselines'."""
        raise NotImplementedError


def split(data: Dataset, test: Dataset | None, share: float, horizon: int) -> Split:
    """Without a `test` set, a share is kept back: the end of a series, or whole sequences."""
    check_range("the test share", share, 0, 0.9)
    if test and (bool(test.labels), len(test.input_names)) != (
        bool(data.labels),
        len(data.input_names),
    ):
        raise InputError("the test file must have the same inputs and labels as the training file")
    if data.labels:
        tested = (test.inputs, np.array(test.labels)) if test else ([], None)
        whole: Split = LabelSplit(data.inputs, np.array(data.labels), *tested)
    elif data.targets:
        whole = SeriesSplit(
            *_ahead(data, horizon),
            *(_ahead(test, horizon) if test else ([], [])),
            data.input_names,
            data.target_names,
        )
    else:
        raise InputError("the sequences have no labels to learn")
    return whole.again(share) if share and not test else whole


def _ahead(data: Dataset, horizon: int) -> tuple[list[Floats], list[Floats]]:
    if min(map(len, data.inputs)) <= horizon:
        raise InputError(f"too little data: horizon {horizon} needs more than {horizon} row(s)")
    return [x[: len(x) - horizon] for x in data.inputs], [y[horizon:] for y in data.targets]


@dataclass(frozen=True)
class SeriesSplit(Split):
    """Where the test series is the fitted one continued, it counts from row `start`."""

    input_names: list[str]
    target_names: list[str]
    start: int | None = None

    def __post_init__(self) -> None:
        for name, column in zip(self.target_names, np.concatenate(self.ys).T, strict=True):
            if len(column) > 1 and not np.ptp(column):
                raise InputError(f"the target {name!r} is constant, so there is nothing to learn")

    def again(self, share: float) -> "SeriesSplit":
        xs, ys, names = self.xs, self.ys, (self.input_names, self.target_names)
        if len(xs) > 1:
            cut = len(xs) - max(1, int(share * len(xs)))
            return SeriesSplit(xs[:cut], ys[:cut], xs[cut:], ys[cut:], *names)
        start = max(1, len(xs[0]) - max(2, int(share * len(xs[0]))))
        return SeriesSplit([xs[0][:start]], [ys[0][:start]], xs, ys, *names, start)

    def error(self, estimator: Any) -> float:
        return nmse(*self._outcome(estimator))

    def scored(self, estimator: Any) -> Trained:
        size, inputs = sum(map(len, self.xs)), self.test_xs
        if not inputs:
            return Trained(estimator.design_, "nmse", None, {}, size, 0)
        predictions, targets = self._outcome(estimator)
        guesses = {}
        if set(self.target_names) <= set(self.input_names):
            columns = list(map(self.input_names.index, self.target_names))
            guesses["persistence"] = [x[:, columns] for x in inputs]
        elif estimator.design_.core.lms:  # it is told each target a row later, so this is too
            guesses["persistence"] = [np.roll(y, 1, axis=0) for y in self.test_ys]
        linear = LinearBaseline().fit(self.xs, self.ys, estimator.washout_)
        guesses["linear"] = [linear.predict(x) for x in inputs]
        mean = np.concatenate(self.ys).mean(axis=0)
        guesses["mean"] = [np.broadcast_to(mean, y.shape) for y in self.test_ys]
        baselines = {n: nmse(self._counted(estimator, g), targets) for n, g in guesses.items()}
        score, sizes = nmse(predictions, targets), (size, len(targets))
        return Trained(estimator.design_, "nmse", score, baselines, *sizes, targets, predictions)

    def _outcome(self, estimator: Any) -> tuple[Floats, Floats]:
        predictions = [p.reshape(len(p), -1) for p in estimator.predict(self.test_xs, self.test_ys)]
        return self._counted(estimator, predictions), self._counted(estimator, self.test_ys)

    def _counted(self, estimator: Any, series: list[Floats]) -> Floats:
        return np.concatenate(
            [s[self.start or min(estimator.washout_, len(s) // 2) :] for s in series]
        )


class LabelSplit(Split):
    """Every class is kept back in the same share."""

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
        design, labels, sizes = estimator.design_, self.test_ys, (len(self.xs), len(self.test_xs))
        if not self.test_xs:
            return Trained(design, "accuracy", None, {}, *sizes)
        predictions, (names, counts) = (
            estimator.predict(self.test_xs),
            np.unique(self.ys, return_counts=True),
        )
        guesses = {
            "no_reservoir": pooled_baseline(self.xs, self.ys, self.test_xs, design.core.segments),
            "majority": names[counts.argmax()],
        }
        baselines = {name: float(np.mean(guess == labels)) for name, guess in guesses.items()}
        score = float(np.mean(predictions == labels))
        return Trained(design, "accuracy", score, baselines, *sizes, labels, predictions)
