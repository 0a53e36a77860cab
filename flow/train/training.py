"""Training on a data set, and scoring the design on rows that it has not seen."""

import warnings
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bitpond.boards.catalog import find_board
from bitpond.flow.backends import open_backend
from bitpond.flow.progress import Progress, silent
from bitpond.host.data import read_inputs
from bitpond.host.dataset import Dataset
from bitpond.host.driver import BoardDriver
from bitpond.host.tables.names import same_name
from bitpond.learn import (
    ReservoirClassifier,
    ReservoirDetector,
    ReservoirLabeller,
    ReservoirRegressor,
    ReservoirSpotter,
)
from bitpond.learn.estimators.keywords import KINDS
from bitpond.learn.network.topologies import TOPOLOGIES
from bitpond.model import (
    Channel,
    Design,
    Forecaster,
    InputError,
    Microphone,
    Roles,
    Stochastic,
    WildValueWarning,
)
from bitpond.model.base.spec import check_choice, check_range
from bitpond.model.engines.parallel.engine import MAX_SAMPLES_PER_CLOCK
from bitpond.model.network.spec import MAX_NEURONS

from .classes import StreamSplit
from .outcome import Split, Trained
from .scoring import SeriesSplit, split
from .seen import RUN, has_seen, remembering, scored_from, unseen_from

ESTIMATORS: dict[str, tuple[Any, str]] = {
    "forecast": (ReservoirRegressor, "a forecaster"),
    "classify": (ReservoirClassifier, "a classifier"),
    "label": (ReservoirLabeller, "a labeller"),
    "regress": (ReservoirRegressor, "a number for each sequence"),
    "detect": (ReservoirDetector, "a detector"),
}
SETTINGS = {name for kind, _ in ESTIMATORS.values() for name in kind().get_params()}
MOST_WILD = 100


def train(
    data: Dataset,
    *,
    test: Dataset | None = None,
    test_share: float = 0.2,
    horizon: int | None = None,
    sample_rate: float | None = None,
    board: str | None = None,
    samples_per_clock: int = 1,
    progress: Progress = silent,
    **settings: Any,
) -> Trained:
    """Fit the estimator that the data call for. `settings` go to the estimator.

    Without a `test` set, a share is kept back: the end of a series, or whole sequences. With a
    `board`, the design gets fewer neurons if it would not fit, at so many `samples_per_clock`.
    """
    estimator = estimator_for(data, settings)
    if sample_rate is not None:
        check_range("--sample-rate", sample_rate, 1e-9, 10**12)
        if data.front_end:
            raise InputError("--sample-rate is for tables and single recordings, not for this data")
    if "width" in settings and estimator.kind == "stochastic":
        raise InputError("--width does not apply to the stochastic kind")
    if "learning_rate" in settings and not estimator.online:
        raise InputError("--learning-rate needs --online")
    if samples_per_clock != 1 and not (board and settings.get("engine") == "parallel"):
        raise InputError("in training, --samples-per-clock needs --engine parallel and a --board")
    check_range("the number of samples per clock", samples_per_clock, 1, MAX_SAMPLES_PER_CLOCK)
    data, horizon = with_horizon(data, horizon)
    if settings.get("online") and horizon > 1:
        raise InputError("an online readout needs a horizon of 0 or 1")
    if isinstance(ranges := settings.get("ranges"), dict):
        estimator.set_params(ranges=_by_number(ranges, data))
    parts = split(data, test and with_horizon(test, horizon)[0], test_share, horizon)
    progress("Training", 0)
    fit = partial(parts.fitted, estimator, progress=partial(progress, "Training"))
    if board:
        from .sizing import fit_to_board  # Amaranth is slow to import

        fit_to_board(estimator, fit, find_board(board), samples_per_clock)
    else:
        fit()
    design = _as_trained_on(_named(estimator.design_, data), data, parts, 0 if test else test_share)
    estimator.design_ = design.replace(horizon=horizon, sample_rate=sample_rate or data.sample_rate)
    radius = estimator.spectral_radius_ if settings.get("wiring") in TOPOLOGIES else None
    trained = replace(parts.scored(estimator), spectral_radius=radius)
    _name_wild_values(estimator, trained, data, test, parts)
    return replace(trained, seen=bool(test and has_seen(design, test)))


def _by_number(ranges: dict[Any, Any], data: Dataset) -> dict[int, Any]:
    """Declared ranges by the inputs' numbers, as the estimator is given no names."""
    names, listed, found = data.input_names, ", ".join(data.input_names[:20]), {}
    for column, pair in ranges.items():
        if not (name := same_name(names, str(column))):
            raise InputError(f"--range names {column!r}, but the inputs are {listed}")
        found[names.index(name)] = pair
    return found


def check_sizes(kind: str, neurons: int, length: int | None) -> None:
    """Refuse a design beyond the limits, before any data is read."""
    check_choice("kind", kind, KINDS)
    check_range("the number of neurons", neurons, 1, MAX_NEURONS)
    if length is not None:
        Stochastic(length=length)


def estimator_for(data: Dataset, settings: dict[str, Any]) -> Any:
    """The unfitted estimator that some data call for."""
    kind, job = ESTIMATORS.get(data.task or "", ESTIMATORS["forecast"])
    if isinstance(data.front_end, Microphone):
        kind = ReservoirSpotter
    if settings.get("engine") == "serial":  # which runs every kind
        settings = {name: value for name, value in settings.items() if name != "engine"}
    if unused := set(settings) - set(kind().get_params()):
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
    **choices: Any,
) -> Trained:
    """Fit a new readout to a back end's states for a file, and load it if that is a board.

    No row that shaped the design is kept back to score on. `choices` say how to read the file.
    """
    if not isinstance(design.core, Forecaster):
        raise InputError("only a forecaster's readout can be retrained")
    data = read_inputs(path, design, with_targets=True, **choices)
    if not data.targets:
        names = ", ".join(channel.name for channel in design.outputs)
        raise InputError(f"{path} needs the design's targets, by name: {names}")
    parts = _unseen_split(design, data, test_share)
    with closing(open_backend(design, on, baud=baud, progress=progress)) as backend:
        board = backend if isinstance(backend, BoardDriver) else None
        estimator = ReservoirRegressor.from_design(
            design.replace(core=board.learnt()) if board else design
        )
        progress("Reading states")
        trained = parts.scored(parts.fitted(estimator, on=backend))
        if board:
            progress("Loading the new readout")
            board.load(trained.design.core)
    _name_wild_values(estimator, trained, data, None, parts)
    share = test_share if parts.test_xs else 0
    return replace(trained, design=_as_trained_on(trained.design, data, parts, share))


def _unseen_split(design: Design, data: Dataset, share: float) -> Split:
    """The usual split, but that the test part starts after the rows which shaped the design."""
    parts, first = split(data, None, share, design.horizon), unseen_from(design, data)
    if first is None and share:
        warnings.warn(
            "this design has no record of its training rows: if they include the test rows, "
            "the score flatters it",
            stacklevel=3,
        )
    if not share or (first or 0) <= scored_from(data, parts):
        return parts
    whole = split(data, None, 0, design.horizon)
    if (
        first
        and isinstance(whole, SeriesSplit)
        and len(whole.xs) == 1
        and first < len(whole.xs[0]) - RUN
    ):
        return whole.from_rows(first)
    warnings.warn(
        "the rows that would be kept back shaped this design, so none is scored: "
        "use `report --test` on other data",
        stacklevel=3,
    )
    return whole


def with_horizon(data: Dataset, horizon: int | None) -> tuple[Dataset, int]:
    """The horizon that applies, and the data without any input that would give a target away."""
    if data.task and not data.targets and horizon:
        raise InputError(f"horizon does not apply to {ESTIMATORS[data.task][1]}")
    shared = [name for name in data.target_names if name in data.input_names]
    if horizon is None:
        return data, int(bool(shared))
    longest = min(map(len, data.inputs)) - 1
    check_range("the horizon", horizon, -longest, longest)
    if horizon > 0 or not shared:
        return data, horizon
    kept = [c for c, name in enumerate(data.input_names) if name not in shared]
    if data.inputs_chosen or not kept:
        raise InputError(f"at horizon {horizon} the target {shared[0]!r} cannot be an input too")
    names = [data.input_names[c] for c in kept]
    return replace(data, input_names=names, inputs=[x[:, kept] for x in data.inputs]), horizon


def _name_wild_values(
    estimator: Any, trained: Trained, data: Dataset, test: Dataset | None, parts: Split
) -> None:
    """Warn of each by its line. The estimator counts in the arrays that it was given."""
    own = {id(x): number for number, x in enumerate(data.inputs)}
    numbers = [own.get(id(x), number) for number, x in enumerate(parts.xs)]
    starts = (isinstance(parts, StreamSplit) and parts.pieces) or [(n, 0) for n in numbers]
    found = [
        (data, starts[wild.sequence][0], wild._replace(row=starts[wild.sequence][1] + wild.row))
        for wild in estimator.wild_values_
    ]
    before = 0 if test or parts.starts else len(parts.xs)
    found += [(test or data, before + wild.sequence, wild) for wild in trained.wild]
    cells: dict[str, None] = {}
    for source, sequence, wild in found[:MOST_WILD]:
        names, ahead = (data.input_names, 0) if wild.array == "X" else (data.target_names, 1)
        place = source.place(sequence, wild.row + ahead * trained.design.horizon)
        cells[f"{place}, column {names[wild.column]!r} ({wild.value:g})"] = None
    if cells:
        listed = "; ".join(list(cells)[:5]) + "; and more" * (len(cells) > 5)
        warnings.warn(
            f"wild values, far outside all the rest, are left out of scaling, fitting and "
            f"scoring: {listed}. --keep-wild keeps them",
            WildValueWarning,
            stacklevel=3,
        )


def _named(design: Design, data: Dataset) -> Design:
    """A design that knows how to find its columns in a file like this one."""
    roles = (data.roles or Roles()).replace(
        inputs=data.input_names, targets=data.target_names * bool(data.targets)
    )

    def renamed(channels: tuple[Channel, ...], names: list[str]) -> list[Channel]:
        pairs = zip(channels, ["", *names], names, strict=False)
        return [c.replace(name=n, imaginary=(before, n) in roles.complex) for c, before, n in pairs]

    inputs, outputs = (
        renamed(design.inputs, data.input_names),
        list(design.outputs) if data.normal else renamed(design.outputs, data.target_names),
    )
    columns: dict[str, Any] = {
        "named_inputs": roles.named,
        "label_source": data.label_source,
        "flat_targets": sum(not channel.imaginary for channel in outputs) == 1,
    }
    if design.core.ports.per_sequence and len(lengths := set(map(len, data.inputs))) == 1:
        columns["sequence_rows"] = lengths.pop()
    return design.replace(
        inputs=inputs,
        outputs=outputs,
        settings=design.settings | columns,
        front_end=data.front_end,
        roles=roles,
    )


def _as_trained_on(design: Design, data: Dataset, parts: Split, test_share: float) -> Design:
    """Lets later commands tell which rows the design has seen."""
    seen = {"data_digest": data.digest(), "test_share": test_share}
    return remembering(design.replace(settings=design.settings | seen), parts.xs)
