"""Training on a data set, and scoring the design on rows that it has not seen."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bitpond.flow.backends import open_backend
from bitpond.flow.progress import Progress, silent
from bitpond.host.data import read_inputs
from bitpond.host.dataset import Dataset
from bitpond.host.driver import BoardDriver
from bitpond.learn import ReservoirClassifier, ReservoirRegressor
from bitpond.learn.estimators.keywords import KINDS
from bitpond.learn.network.topologies import TOPOLOGIES
from bitpond.model import Design, Forecaster, InputError, Stochastic
from bitpond.model.base.spec import check_choice, check_range
from bitpond.model.network.spec import MAX_NEURONS

from .scoring import Trained, split

SETTINGS = {*ReservoirRegressor().get_params(), *ReservoirClassifier().get_params()}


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
    estimator = estimator_for(data, settings)
    if "width" in settings and estimator.kind == "stochastic":
        raise InputError("--width does not apply to the stochastic kind")
    if "learning_rate" in settings and not estimator.online:
        raise InputError("--learning-rate needs --online")
    data, horizon = with_horizon(data, horizon)
    if settings.get("online") and horizon > 1:
        raise InputError("an online readout needs a horizon of 0 or 1")
    parts = split(data, test and with_horizon(test, horizon)[0], test_share, horizon)
    progress("Training", 0)
    estimator.fit(parts.xs, parts.ys, progress=partial(progress, "Training"))
    design = _as_trained_on(_named(estimator.design_, data), data, 0 if test else test_share)
    radius = estimator.spectral_radius_ if settings.get("wiring") in TOPOLOGIES else None
    trained = parts.scored(estimator)
    return replace(trained, design=design.replace(horizon=horizon), spectral_radius=radius)


def check_sizes(kind: str, neurons: int, length: int | None) -> None:
    """Refuse a design beyond the limits, before any data is read."""
    check_choice("kind", kind, KINDS)
    check_range("the number of neurons", neurons, 1, MAX_NEURONS)
    if length is not None:
        Stochastic(length=length)


def estimator_for(data: Dataset, settings: dict[str, Any]) -> Any:
    """The unfitted estimator that some data call for."""
    kind = ReservoirClassifier if data.labels else ReservoirRegressor
    if unused := set(settings) - set(kind().get_params()):
        job = "a classifier" if data.labels else "a forecaster"
        raise InputError(f"{', '.join(sorted(unused))} does not apply to {job}")
    return kind(**settings)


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
    data = read_inputs(path, design, with_targets=True)
    if not data.targets:
        names = ", ".join(channel.name for channel in design.outputs)
        raise InputError(f"{path} needs the design's targets, by name: {names}")
    parts = split(data, None, test_share, design.horizon)
    with closing(open_backend(design, on, baud=baud, progress=progress)) as backend:
        board = backend if isinstance(backend, BoardDriver) else None
        estimator = ReservoirRegressor.from_design(
            design.replace(core=board.learnt()) if board else design
        )
        progress("Reading states")
        trained = parts.scored(estimator.refit(parts.xs, parts.ys, on=backend))
        if board:
            progress("Loading the new readout")
            board.load(trained.design.core)
    return replace(trained, design=_as_trained_on(trained.design, data, test_share))


def with_horizon(data: Dataset, horizon: int | None) -> tuple[Dataset, int]:
    """The horizon that applies, and the data without any input that would give a target away."""
    if data.labels and horizon:
        raise InputError("horizon does not apply to a classifier")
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


def _named(design: Design, data: Dataset) -> Design:
    """A design that knows how to find its columns in a file like this one."""

    def renamed(channels: tuple[Any, ...], names: list[str]) -> list[Any]:
        return [channel.replace(name=n) for channel, n in zip(channels, names, strict=True)]

    columns = {
        "named_inputs": data.named,
        "sequence_column": data.sequence_column,
        "label_column": data.label_column,
        "label_source": data.label_source,
        "flat_targets": len(data.target_names) == 1,
    }
    return design.replace(
        inputs=renamed(design.inputs, data.input_names),
        outputs=renamed(design.outputs, data.target_names),
        settings=design.settings | columns,
        front_end=data.front_end,
    )


def _as_trained_on(design: Design, data: Dataset, test_share: float) -> Design:
    """Lets a report tell which rows the design has seen."""
    seen = {"data_digest": data.digest(), "test_share": test_share}
    return design.replace(settings=design.settings | seen)
