"""Searching for the design that does best within a board and a sample rate."""

from collections.abc import Callable
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from bitpond.boards.catalog import find_board
from bitpond.flow.manifest import digest
from bitpond.flow.progress import Progress, silent
from bitpond.flow.train.outcome import Trained
from bitpond.flow.train.scoring import split
from bitpond.flow.train.training import estimator_for, train, with_horizon
from bitpond.host.dataset import Dataset
from bitpond.model import InputError
from bitpond.model.base.files import check_design_file, write_files
from bitpond.model.base.spec import check_choice, check_count
from bitpond.model.kinds import ENGINES

from .space import (
    MAX_TRIALS,
    OPEN_SPACE,
    SWEEPS,
    Proposals,
    Settings,
    Space,
    checked_space,
    grid,
    grid_size,
    optimised,
)
from .trials import Chip, Journal, Trial, run_trial, workers

VALIDATION_SHARE = 0.25
MODEL_FILE, JOURNAL_FILE = "model.json", "trials.jsonl"


@dataclass(frozen=True)
class Tuned:
    """All trials, those that no other beats on error, cells and rate at once, and the winner."""

    trials: list[Trial]
    front: list[Trial]
    best: Trial
    trained: Trained
    resumed: int
    files: list[Path]


def tune(
    data: Dataset,
    folder: Path | str,
    space: Space | None = None,
    *,
    trials: int | None = None,
    board: str = "icebreaker",
    engine: str = "serial",
    lanes: int | None = None,
    samples_per_clock: int = 1,
    rate: float = 0,
    test: Dataset | None = None,
    test_share: float = 0.2,
    horizon: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Tuned:
    """Sweep a grid or, given a number of `trials`, optimise; then train and save the winner.

    Trials are judged on the last quarter of what `train` would fit, so no test row chooses
    anything. A search whose journal is in the folder carries on from there.
    """
    folder, target = Path(folder), find_board(board)
    check_design_file(folder / MODEL_FILE)
    check_count("the seed", seed, 0, 2**64)
    check_count("the number of trials", 1 if trials is None else trials, 1, MAX_TRIALS)
    check_count("the number of jobs", 1 if jobs is None else jobs, 1, 1024)
    check_choice("the engine", engine, ENGINES)
    given: Settings = {"random_state": seed, "engine": engine}
    estimator, chip = estimator_for(data, given), Chip(target, lanes, samples_per_clock)
    space = checked_space(space or (OPEN_SPACE if trials else SWEEPS[engine]), estimator)
    total, proposals = (
        (trials, optimised(space, trials, seed)) if trials else (grid_size(space), grid(space))
    )
    data, horizon = with_horizon(data, horizon)
    test = test and with_horizon(test, horizon)[0]
    validation = split(data, test, test_share, horizon).again(VALIDATION_SHARE)
    asked = (data.digest(with_targets=True), bool(test), test_share, horizon, given, chip)
    journal = Journal(
        folder / JOURNAL_FILE, digest(repr((*asked, metadata.version("bitpond"))).encode())[:16]
    )

    known = len(journal)
    target.family()  # loaded once here, and not by each worker
    with workers(jobs, scheduler) as pool:

        def attempt(settings: Settings) -> Future[Trial]:
            return pool.submit(run_trial, estimator, validation, chip, settings)

        tried = _search(
            proposals, attempt, journal, rate, lambda n: progress("Searching", n / total)
        )
        best, front = _best(tried, target.name, rate), pareto_front(tried)
        settings: Any = given | best.settings
        if settings.get("kind", "stochastic") == "stochastic":
            settings.pop("width", None)
        progress("Training the best")
        training = pool.submit(
            train, data, test=test, test_share=test_share, horizon=horizon, **settings
        )
        images = _plots().images(
            tried, front, best, {} if trials else space, bool(data.labels or data.row_labels)
        )
        trained = training.result()
    contents = {MODEL_FILE: (trained.design.model_dump_json() + "\n").encode()} | images
    write_files(folder, contents)
    resumed = len({repr(trial.settings) for trial in tried}) - (len(journal) - known)
    return Tuned(tried, front, best, trained, resumed, [folder / name for name in contents])


def _search(
    proposals: Proposals,
    attempt: Callable[[Settings], Future[Trial]],
    journal: Journal,
    rate: float,
    progress: Callable[[int], None],
) -> list[Trial]:
    """Every trial, in the order proposed. Only those that the journal lacks are run."""
    tried: list[Trial] = []
    outcomes: Any = None
    with suppress(StopIteration):
        while batch := proposals.send(outcomes):
            new = {repr(settings): settings for settings in batch if settings not in journal}
            futures, done = list(map(attempt, new.values())), len(tried) + len(batch) - len(new)
            progress(done)
            _plots()
            for count, future in enumerate(as_completed(futures), done + 1):
                journal.add(future.result())
                progress(count)
            tried += [journal[settings] for settings in batch]
            outcomes = [_objectives(journal[settings], rate) for settings in batch]
    return tried


def _plots() -> Any:
    """Matplotlib is slow to import, so that is done while the workers are busy."""
    from . import plots

    return plots


def pareto_front(trials: list[Trial]) -> list[Trial]:
    """The trials that no other equals or beats on error, cells and rate at once, by error."""
    points = {
        (trial.error or 0.0, trial.cost.logic_cells, -trial.cost.samples_per_second): trial
        for trial in reversed(trials)
        if trial.cost
    }
    front: list[tuple[float, int, int]] = []
    for point in sorted(points):
        if not any(other[1] <= point[1] and other[2] <= point[2] for other in front):
            front.append(point)
    return [points[point] for point in front]


def _objectives(trial: Trial, rate: float) -> tuple[float, float] | None:
    if trial.cost and trial.cost.fits and trial.cost.samples_per_second >= rate:
        return trial.error or 0.0, trial.cost.logic_cells
    return None


def _best(trials: list[Trial], board: str, rate: float) -> Trial:
    if usable := [trial for trial in trials if _objectives(trial, rate)]:
        return min(usable, key=lambda trial: _objectives(trial, rate) or ())
    if not any(trial.cost for trial in trials):
        raise InputError(f"every trial failed, the first because {trials[0].problem}")
    rates = [t.cost.samples_per_second for t in trials if t.cost and t.cost.fits]
    shortfall = (
        f"reaches {rate:,.0f} samples/s; the fastest has {max(rates):,}" if rates else "fits"
    )
    raise InputError(f"on the {board}, no design that was tried {shortfall}: try fewer neurons")
