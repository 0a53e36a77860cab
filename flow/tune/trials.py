"""Running a search's trials on local cores or a Dask cluster, and keeping a journal of them."""

import json
import math
import os
import signal
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from multiprocessing import parent_process
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from joblib import cpu_count

from bitpond.boards.catalog import Board
from bitpond.boards.estimate import Estimate, estimate
from bitpond.flow.train.outcome import Split
from bitpond.model import ClippingWarning, InputError, MissingExtra, ToolError

from .space import Settings

CLUSTER_PATIENCE = 20


@dataclass(frozen=True)
class Trial:
    """Some settings with their validation error and estimated cost, or else their `problem`."""

    settings: Settings
    error: float | None = None
    cost: Estimate | None = None
    problem: str | None = None


class Chip(NamedTuple):
    """Where a trial's cost is estimated. With no `lanes`, it has the most that fit."""

    board: Board
    lanes: int | None = None
    samples_per_clock: int = 1


def run_trial(estimator: Any, validation: Split, chip: Chip, settings: Settings) -> Trial:
    """Fit a copy of an estimator with some settings changed, and judge it."""
    with warnings.catch_warnings(action="ignore", category=ClippingWarning):
        try:
            estimator = type(estimator)(**estimator.get_params() | settings)
            error = validation.error(validation.fitted(estimator))
            design = estimator.design_
            name = design.engine_for().name
            cost = estimate(design.core, chip.board, chip.lanes, name, chip.samples_per_clock)
        except InputError as problem:
            return Trial(settings, problem=str(problem))
    if math.isnan(error):
        return Trial(settings, problem="a target is constant over the validation rows")
    # Processors may differ in the last digits, which must not steer the search.
    return Trial(settings, float(f"{error:.6g}"), cost)


class Journal:
    """Finished trials, a line of JSON each. Those of another `search` are kept, and ignored."""

    def __init__(self, path: Path, search: str) -> None:
        self._path, self._search = path, search
        self._trials: dict[str, Trial] = {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, LookupError, TypeError):  # a line torn by an interruption
                fields = json.loads(line)
                if fields["search"] == search:
                    cost = fields["cost"] and Estimate(**fields["cost"])
                    trial = Trial(fields["settings"], fields["error"], cost, fields["problem"])
                    self._trials[_key(trial.settings)] = trial

    def __len__(self) -> int:
        return len(self._trials)

    def __contains__(self, settings: Settings) -> bool:
        return _key(settings) in self._trials

    def __getitem__(self, settings: Settings) -> Trial:
        return self._trials[_key(settings)]

    def add(self, trial: Trial) -> None:
        """Record a trial at once."""
        self._trials[_key(trial.settings)] = trial
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            # The line break comes first, so that a torn line does not take the next with it.
            file.write(
                "\n" * bool(file.tell()) + json.dumps(asdict(trial) | {"search": self._search})
            )


def _key(settings: Settings) -> str:
    return json.dumps(settings, sort_keys=True)


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Executor]:
    """The cluster at a scheduler's address, or else so many processes; by default one a core."""
    if scheduler:
        with _cluster(scheduler) as client:
            yield client.get_executor(pure=False)
        return
    pool = ProcessPoolExecutor(jobs or cpu_count(), initializer=_die_with_parent)
    try:
        yield pool
    except BrokenExecutor:
        raise ToolError(
            "a worker died, perhaps out of memory: run again with fewer --jobs"
        ) from None
    finally:
        for process in pool._processes.values():  # `shutdown` would wait for running trials
            process.terminate()
        pool.shutdown(cancel_futures=True)


def _die_with_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise MissingExtra("Dask", "cluster") from None
    try:
        client = distributed.Client(address, timeout=CLUSTER_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise ToolError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, CLUSTER_PATIENCE)
            if not all(client.run(find_spec, "bitpond").values()):
                raise ToolError("every Dask worker needs bitpond installed")
            yield client
        except (TimeoutError, CancelledError, distributed.KilledWorker):
            raise ToolError(
                f"the cluster at {address} has no workers, or keeps losing them: "
                "run the search again to resume it"
            ) from None
