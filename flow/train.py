"""Training on a data set, and scoring the design on rows that it has not seen."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from bitpond.host.data import Dataset, read_inputs
from bitpond.host.driver import BoardDriver
from bitpond.learn import ReservoirClassifier, ReservoirRegressor, nmse
from bitpond.learn.baselines import LinearBaseline, pooled_baseline
from bitpond.model import Design, Forecaster, InputError
from bitpond.model.spec import Floats, check_range

from .backends import open_backend
from .progress import Progress, silent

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
    def beats_baselines(self) -> bool:
        """Whether the design scores better than every trivial method."""
        sign = -1 if self.measure == "nmse" else 1
        return all(sign * (self.score or 0) > sign * other for other in self.baselines.values())


def train(
    data: Dataset,
    *,
    test: Dataset | None = None,
    test_share: float = 0.2,
    horizon: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Trained:
    """Fit a classifier to labelled sequences, or else a forecaster. `settings` go to the estimator.

    Without a `test` set, a share is kept back: the end of a series, or whole sequences.
    """
    check_range("the test share", test_share, 0, 0.9)
    kind = ReservoirClassifier if data.labels else ReservoirRegressor
    unused = set(settings) - set(kind().get_params()) | (
        {"horizon"} if data.labels and horizon else set()
    )
    if unused:
        job = "a classifier" if data.labels else "a forecaster"
        raise InputError(f"{', '.join(sorted(unused))} does not apply to {job}")
    if not data.labels and not data.targets:
        raise InputError("the sequences have no labels to learn")
    if test and (bool(test.labels), len(test.input_names)) != (
        bool(data.labels),
        len(data.input_names),
    ):
        raise InputError("the test file must have the same inputs and labels as the training file")
    estimator = kind(**settings)
    if "width" in settings and estimator.kind != "fixed":
        raise InputError("--width needs --kind fixed")
    if "learning_rate" in settings and not estimator.online:
        raise InputError("--learning-rate needs --online")

    def fit(xs: list[Floats], ys: Any) -> Any:
        progress("Training", 0)
        return estimator.fit(xs, ys, progress=lambda share: progress("Training", share))

    if data.labels:
        trained = _classifier(fit, data, test, test_share)
    else:
        data, horizon = _with_horizon(data, horizon)
        if estimator.online and horizon > 1:
            raise InputError("an online readout needs a horizon of 0 or 1")
        test = test and _with_horizon(test, horizon)[0]
        trained = _forecaster(fit, data, test, test_share, horizon)
    design = trained.design
    names = {"inputs": data.input_names, "outputs": data.target_names}
    design = design.replace(
        horizon=horizon or 0,
        settings=design.settings
        | {"named_inputs": data.named, "sequence_column": data.sequence_column}
        | {"flat_targets": len(data.target_names) == 1},
        **{
            side: [
                c.replace(name=n) for c, n in zip(getattr(design, side), names[side], strict=True)
            ]
            for side in names
        },
    )
    radius = estimator.spectral_radius_ if settings.get("wiring") == "random" else None
    return replace(trained, design=design, spectral_radius=radius)


def retrain(
    design: Design,
    path: Path | str,
    on: str = "model",
    *,
    test_share: float = 0.2,
    baud: int | None = None,
    progress: Progress = silent,
) -> Trained:
    """Fit a new readout to a back end's states for a file, and load it if that is a board."""
    if not isinstance(design.core, Forecaster):
        raise InputError("only a forecaster's readout can be retrained")
    check_range("the test share", test_share, 0, 0.9)
    data = read_inputs(path, design, with_targets=True)
    if not data.targets:
        names = ", ".join(channel.name for channel in design.outputs)
        raise InputError(f"{path} needs the design's targets, by name: {names}")
    with closing(open_backend(design, on, baud=baud, progress=progress)) as backend:
        board = backend if isinstance(backend, BoardDriver) else None
        estimator = ReservoirRegressor.from_design(
            design.replace(core=board.learnt()) if board else design
        )
        progress("Reading states")
        trained = _forecaster(
            partial(estimator.refit, on=backend), data, None, test_share, design.horizon
        )
        if board:
            progress("Loading the new readout")
            board.load(trained.design.core)
    return trained


def _with_horizon(data: Dataset, horizon: int | None) -> tuple[Dataset, int]:
    shared = [name for name in data.target_names if name in data.input_names]
    if horizon is None:
        return data, int(bool(shared))
    check_range("the horizon", horizon, 0, min(map(len, data.inputs)) - 1)
    if horizon or not shared:
        return data, horizon
    kept = [c for c, name in enumerate(data.input_names) if name not in shared]
    if data.inputs_chosen or not kept:
        raise InputError(f"at horizon 0 the target {shared[0]!r} cannot be an input too")
    names = [data.input_names[c] for c in kept]
    return replace(data, input_names=names, inputs=[x[:, kept] for x in data.inputs]), 0


def _forecaster(
    fit: Any, data: Dataset, test: Dataset | None, share: float, horizon: int
) -> Trained:
    def pairs(part: Dataset) -> list[tuple[Floats, Floats]]:
        if min(map(len, part.inputs)) <= horizon:
            raise InputError(f"too little data: horizon {horizon} needs more than {horizon} row(s)")
        both = zip(part.inputs, part.targets, strict=True)
        return [(x[: len(x) - horizon], y[horizon:]) for x, y in both]

    fitting, testing, start = pairs(data), pairs(test) if test else [], None
    if not test and share and len(fitting) > 1:
        cut = len(fitting) - max(1, int(share * len(fitting)))
        fitting, testing = fitting[:cut], fitting[cut:]
    elif not test and share:
        ((x, y),) = testing = fitting
        start = len(x) - max(2, int(share * len(x)))
        fitting = [(x[: max(start, 1)], y[: max(start, 1)])]
    xs, ys = map(list, zip(*fitting, strict=True))
    for name, column in zip(data.target_names, np.concatenate(ys).T, strict=True):
        if len(column) > 1 and not np.ptp(column):
            raise InputError(f"the target {name!r} is constant, so there is nothing to learn")
    estimator = fit(xs, ys)
    size = sum(map(len, xs))
    if not testing:
        return Trained(estimator.design_, "nmse", None, {}, size, 0)

    def scored(series: list[Any]) -> Floats:
        skipped = (min(estimator.washout_, len(s) // 2) if start is None else start for s in series)
        return np.concatenate([s[skip:] for s, skip in zip(series, skipped, strict=True)])

    linear, inputs = LinearBaseline().fit(xs, ys, estimator.washout_), [x for x, _ in testing]
    targets, predictions = (
        scored([y for _, y in testing]),
        scored(estimator.predict(inputs, [y for _, y in testing])),
    )
    guesses = {}
    if set(data.target_names) <= set(data.input_names):
        guesses["persistence"] = scored(inputs)[
            :, list(map(data.input_names.index, data.target_names))
        ]
    elif estimator.design_.core.lms:  # it is told each target a row later, so the baseline is too
        guesses["persistence"] = scored([np.roll(y, 1, axis=0) for _, y in testing])
    guesses["linear"] = scored([linear.predict(x) for x in inputs])
    guesses["mean"] = np.broadcast_to(np.concatenate(ys).mean(axis=0), targets.shape)
    baselines = {name: nmse(guess, targets) for name, guess in guesses.items()}
    score = nmse(predictions, targets)
    return Trained(
        estimator.design_, "nmse", score, baselines, size, len(targets), targets, predictions
    )


def _classifier(fit: Any, data: Dataset, test: Dataset | None, share: float) -> Trained:
    xs, labels = data.inputs, np.array(data.labels)
    test_xs, test_labels = (test.inputs, np.array(test.labels)) if test else ([], labels[:0])
    if not test and share:
        try:
            xs, test_xs, labels, test_labels = train_test_split(
                xs, labels, test_size=share, stratify=labels, random_state=0
            )
        except ValueError:
            raise InputError(
                "too few sequences to keep some of every class for testing: "
                "raise --test-share, give a --test file, or set --test-share 0"
            ) from None
    estimator = fit(xs, labels)
    if not test_xs:
        return Trained(estimator.design_, "accuracy", None, {}, len(xs), 0)
    predictions, (names, counts) = estimator.predict(test_xs), np.unique(labels, return_counts=True)
    guesses = {
        "no_reservoir": pooled_baseline(xs, labels, test_xs, estimator.design_.core.segments),
        "majority": names[counts.argmax()],
    }
    baselines = {name: float(np.mean(guess == test_labels)) for name, guess in guesses.items()}
    score = float(np.mean(predictions == test_labels))
    sizes = len(xs), len(test_xs)
    return Trained(
        estimator.design_, "accuracy", score, baselines, *sizes, test_labels, predictions
    )
