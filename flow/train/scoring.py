"""Keeping data back, and scoring a design on it beside trivial methods."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.host.dataset import Dataset
from bitpond.learn import nmse
from bitpond.learn.baselines import LinearBaseline
from bitpond.learn.stages.wild_values import WildValue, held, located, tainted, wild_in_series
from bitpond.model import InputError, Microphone
from bitpond.model.base.spec import Floats, check_range
from bitpond.model.design import as_parts

from .classes import LabelSplit, StreamSplit, ValueSplit, WordSplit
from .normal import NormalSplit
from .outcome import MANY_SEQUENCES, Split, Trained


def split(data: Dataset, test: Dataset | None, share: float, horizon: int) -> Split:
    """Without a `test` set, a share is kept back: the end of a series, or whole sequences."""
    check_range("the test share", share, 0, 0.9)
    test = test and test.for_task(data.task)
    if test and len(test.input_names) != len(data.input_names):
        raise InputError("the test file must have the same inputs as the training file")
    if test and test.task != data.task:
        wanted = ", ".join(data.target_names) or "a label for each " + (
            "row" if data.row_labels else "sequence"
        )
        raise InputError(f"the test file must have the same targets as the training file: {wanted}")
    if data.labels:
        tested = (test.inputs, np.array(test.labels)) if test else ([], None)
        whole: Split = LabelSplit(data.inputs, np.array(data.labels), *tested)
        if isinstance(data.front_end, Microphone):
            whole = WordSplit(**vars(whole), microphone=data.front_end)
    elif data.normal:
        recording = bool(data.origin and data.origin.facts["format"] == "recording")
        whole = NormalSplit(data.inputs, None, test.inputs if test else [], None, recording)
    elif data.values:
        tested = (test.inputs, np.array(test.values)) if test else ([], None)
        whole = ValueSplit(data.inputs, np.array(data.values), *tested)
    elif data.row_labels:
        whole = StreamSplit(
            data.inputs, data.row_labels, *((test.inputs, test.row_labels) if test else ([], None))
        )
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
