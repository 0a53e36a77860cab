"""Keeping data back, and scoring a design on it beside trivial methods."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from bitpond.host.dataset import Dataset
from bitpond.learn import nmse
from bitpond.learn.baselines import LinearBaseline, pooled_baseline
from bitpond.learn.stages.wild_values import WildValue, held, located, tainted, wild_in_series
from bitpond.learn.words.inside import word_rows
from bitpond.model import Design, InputError, Microphone, WildValueWarning
from bitpond.model.base.spec import Floats, check_range
from bitpond.model.design import as_parts

MANY_SEQUENCES = 5
BASELINE_TITLES = {
    "persistence": "repeat the last value",
    "linear": "ridge on the last 20 samples",
    "mean": "the training mean",
    "no_reservoir": "the same readout, no reservoir",
    "majority": "the commonest class",
}


@dataclass(frozen=True)
class Trained:
    """A design and its test `score`, by `measure`, beside the baselines'. Untested, it is None.

    `errors` has the RMSE of each target, for the design and for each baseline. With `seen`, the
    scored rows shaped the design. `wild` are the wild values among the scored rows.
    """

    design: Design
    measure: str
    score: float | None
    baselines: dict[str, float]
    train_size: int
    test_size: int
    test_targets: Any = None
    test_predictions: Any = None
    spectral_radius: float | None = None
    errors: dict[str, list[float]] = field(default_factory=dict)
    seen: bool = False
    wild: list[WildValue] = field(default_factory=list)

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

    def rmse_table(self) -> dict[str, str]:
        """The same for each target's RMSE, in its own units."""
        titles = BASELINE_TITLES | {"design": "this design"}
        return {
            titles[name]: ", ".join(f"{e:.3g}" for e in errors[:6]) + ", ..." * (len(errors) > 6)
            for name, errors in self.errors.items()
        }

    @property
    def signals(self) -> list[str]:
        """The targets' names, with one for the two parts of a complex signal."""
        names: list[str] = []
        for channel in self.design.outputs:
            names.append(f"{names.pop()}:{channel.name}" if channel.imaginary else channel.name)
        return names

    def figures(self) -> dict[str, Any]:
        """The sizes and scores, by name."""
        sizes = {"train_size": self.train_size, "test_size": self.test_size}
        figures: dict[str, Any] = sizes | {
            f"test_{self.measure}": self.score,
            "baselines": self.baselines,
        }
        if self.measure == "nmse":
            rmse = {n: dict(zip(self.signals, e, strict=True)) for n, e in self.errors.items()}
            one = self.errors["design"][0] if rmse and len(self.signals) == 1 else None
            figures |= {"test_rmse": one, "rmse": rmse}
        return figures | {"seen_in_training": self.seen}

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
    starts: tuple[int, ...] = field(default=(), kw_only=True)
    """Where the test sequences are the fitted ones continued, the rows from which they count."""

    def again(self, share: float) -> "Split":
        """The fitting part alone, with a share of it kept back."""
        raise NotImplementedError

    def fitted(self, estimator: Any, **options: Any) -> Any:
        """An estimator that has learnt from the fitting part, and not warned of wild values."""
        with warnings.catch_warnings(action="ignore", category=WildValueWarning):
            return self._fit(estimator, **options)

    def _fit(self, estimator: Any, **options: Any) -> Any:
        return estimator.fit(self.xs, self.ys, **options)

    def error(self, estimator: Any) -> float:
        """A fitted estimator's test NMSE, or the share of its test labels that are wrong."""
        raise NotImplementedError

    def scored(self, estimator: Any) -> Trained:
        """A fitted estimator's design, with its test score and the baselines'."""
        raise NotImplementedError


def split(data: Dataset, test: Dataset | None, share: float, horizon: int) -> Split:
    """Without a `test` set, a share is kept back: the end of a series, or whole sequences."""
    check_range("the test share", share, 0, 0.9)
    if data.values or data.row_labels:
        what = "one number for each sequence" if data.values else "a class for each row"
        raise InputError(
            f"{data.roles.label if data.roles else 'the target'!r} holds {what}, which cannot be "
            "learnt: a classifier needs a class for each sequence, named with --sequence"
        )
    if test and len(test.input_names) != len(data.input_names):
        raise InputError("the test file must have the same inputs as the training file")
    if test and (bool(test.labels), bool(test.targets)) != (bool(data.labels), bool(data.targets)):
        wanted = ", ".join(data.target_names) or "a label for each sequence"
        raise InputError(f"the test file must have the same targets as the training file: {wanted}")
    if data.labels:
        tested = (test.inputs, np.array(test.labels)) if test else ([], None)
        whole: Split = LabelSplit(data.inputs, np.array(data.labels), *tested)
        if isinstance(data.front_end, Microphone):
            whole = WordSplit(**vars(whole), microphone=data.front_end)
    elif data.targets:
        whole = SeriesSplit(
            *_ahead(data, horizon),
            *(_ahead(test, horizon) if test else ([], [])),
            data.input_names,
            data.target_names,
            data.roles.complex if data.roles else (),
        )
    else:
        raise InputError("the sequences have no labels to learn")
    return whole.again(share) if share and not test else whole


def _ahead(data: Dataset, horizon: int) -> tuple[list[Floats], list[Floats]]:
    """Inputs, and the targets that they are to give. A delayed target is missing at first."""
    if min(map(len, data.inputs)) <= abs(horizon):
        raise InputError(
            f"too little data: horizon {horizon} needs more than {abs(horizon)} row(s)"
        )
    xs, ys = data.inputs, data.targets_ahead(horizon) or []
    return [x[: len(x) - max(horizon, 0)] for x in xs], [y[: len(y) - max(horizon, 0)] for y in ys]


@dataclass(frozen=True)
class SeriesSplit(Split):
    """Rows with a target of NaN are neither fitted nor scored. `pairs` are I and Q columns."""

    input_names: list[str]
    target_names: list[str]
    pairs: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        for name, column in zip(self.target_names, np.concatenate(self.ys).T, strict=True):
            if not len(known := column[~np.isnan(column)]):
                raise InputError(f"the target {name!r} has no value in the rows to be fitted")
            if len(known) > 1 and not np.ptp(known):
                raise InputError(f"the target {name!r} is constant, so there is nothing to learn")

    def again(self, share: float) -> "SeriesSplit":
        """Whole sequences are kept back or, of a few, each one's end up to its last target."""
        xs, ys = self.xs, self.ys
        if len(xs) >= MANY_SEQUENCES:
            cut = len(xs) - max(1, int(share * len(xs)))
            return replace(
                self, xs=xs[:cut], ys=ys[:cut], test_xs=xs[cut:], test_ys=ys[cut:], starts=()
            )
        known = (len(y) - int(np.isnan(y[::-1]).any(axis=1).argmin()) for y in ys)
        return self.from_rows(*(max(1, rows - max(2, int(share * rows))) for rows in known))

    def from_rows(self, *starts: int) -> "SeriesSplit":
        """The fitting part alone, with each sequence kept back from a row on."""
        xs, ys = (
            [s[:start] for s, start in zip(side, starts, strict=True)]
            for side in (self.xs, self.ys)
        )
        return replace(self, xs=xs, ys=ys, test_xs=self.xs, test_ys=self.ys, starts=starts)

    def _fit(self, estimator: Any, **options: Any) -> Any:
        """With a back end to run `on`, only the readout is fitted."""
        ys = [np.ma.masked_invalid(y) if np.isnan(y).any() else y for y in self.ys]
        if "on" in options:
            return estimator.refit(self.xs, ys, **options)
        names = self.input_names
        paired = len(names) % 2 == 0 and {*zip(names[::2], names[1::2], strict=True)} <= {
            *self.pairs
        }
        return estimator.fit(list(map(_complex, self.xs)) if paired else self.xs, ys, **options)

    def error(self, estimator: Any) -> float:
        counted = self._scored_rows(estimator)[0]
        if not counted.any():
            return np.nan
        return nmse(self._predictions(estimator)[counted], np.concatenate(self.test_ys)[counted])

    def scored(self, estimator: Any) -> Trained:
        design, size = estimator.design_, sum(int((y == y).all(axis=1).sum()) for y in self.ys)
        if not self.test_xs:
            return Trained(design, "nmse", None, {}, size, 0)
        counted, wild = self._scored_rows(estimator)
        if not counted.any():
            raise InputError("no test row has a target to score against")
        guesses = {"design": self._predictions(estimator)} | self._guesses(estimator)
        guesses = {name: guess[counted] for name, guess in guesses.items()}
        targets = np.concatenate(self.test_ys)[counted]
        scores = {name: nmse(guess, targets) for name, guess in guesses.items()}
        signals = np.cumsum([not channel.imaginary for channel in design.outputs]) - 1
        squares = {name: np.mean((guess - targets) ** 2, axis=0) for name, guess in guesses.items()}
        errors = {name: np.sqrt(np.bincount(signals, s)).tolist() for name, s in squares.items()}
        score, sizes = scores.pop("design"), (size, len(targets))
        return Trained(
            design,
            "nmse",
            score,
            scores,
            *sizes,
            targets,
            guesses["design"],
            errors=errors,
            wild=wild,
        )

    def _predictions(self, estimator: Any) -> Floats:
        design = estimator.design_
        return as_parts(design.predict(self.test_xs, targets=self.test_ys), design.outputs)

    def _guesses(self, estimator: Any) -> dict[str, Floats]:
        """The baselines' predictions. They too are spared the wild values."""
        guesses, (xs, ys) = {}, _tamed(self.xs, self.ys, estimator)[:2]
        inputs, targets = _tamed(self.test_xs, self.test_ys, estimator)[:2]
        if set(self.target_names) <= set(self.input_names):
            columns = list(map(self.input_names.index, self.target_names))
            guesses["persistence"] = np.concatenate(inputs)[:, columns]
        elif estimator.design_.core.lms:  # it is told each target a row later, so this is too
            known = np.concatenate(targets)
            guesses["persistence"] = np.roll(held(known, np.isnan(known)), 1, axis=0)
        linear = LinearBaseline().fit(xs, ys, estimator.washout_)
        guesses["linear"] = np.concatenate([linear.predict(x) for x in inputs])
        mean = np.nanmean(np.concatenate(ys), axis=0)
        return guesses | {"mean": np.broadcast_to(mean, guesses["linear"].shape)}

    def _scored_rows(self, estimator: Any) -> tuple[Any, list[WildValue]]:
        """Which test rows count, and the wild values for which some do not."""
        _, targets, wild = _tamed(self.test_xs, self.test_ys, estimator)
        firsts = self.starts or [min(estimator.washout_, len(y) // 2) for y in targets]
        settled = [np.arange(len(y)) >= first for y, first in zip(targets, firsts, strict=True)]
        counted = np.concatenate(settled) & ~np.isnan(np.concatenate(targets)).any(axis=1)
        return counted, [v for v in wild if not self.starts or v.row >= self.starts[v.sequence]]


def _tamed(
    xs: list[Floats], ys: list[Floats], estimator: Any
) -> tuple[list[Floats], list[Floats], list[WildValue]]:
    """Sequences with wild inputs held over and the targets that they spoil missing, and those."""
    if estimator.keep_wild:
        return xs, ys, []
    x, y, lengths = np.concatenate(xs), np.concatenate(ys), [len(x) for x in xs]
    wild_x, wild_y = wild_in_series(x, np.nan_to_num(held(y, np.isnan(y))))
    wild = located("X", x, wild_x, lengths) + located("y", y, wild_y & ~np.isnan(y), lengths)
    x, y = held(x, wild_x), np.where(tainted(wild_x, wild_y)[:, None], np.nan, y)
    return np.split(x, np.cumsum(lengths)[:-1]), np.split(y, np.cumsum(lengths)[:-1]), wild


def _complex(parts: Floats) -> Any:
    return np.ascontiguousarray(parts).view(complex)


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
        guesses = {"no_reservoir": self._no_reservoir(design), "majority": names[counts.argmax()]}
        baselines = {name: float(np.mean(guess == labels)) for name, guess in guesses.items()}
        score = float(np.mean(predictions == labels))
        return Trained(design, "accuracy", score, baselines, *sizes, labels, predictions)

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
