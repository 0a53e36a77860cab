"""Comparing any back end with the model, bit for bit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bitpond.model import Backend, Core, InputError
from bitpond.model.base.spec import Ints

BATCH = 256


@dataclass(frozen=True)
class Mismatch:
    """The first value that differs. Steps count input rows from 0."""

    step: int
    where: str
    expected: int
    got: int

    def __str__(self) -> str:
        return f"step {self.step}, {self.where}: the model has {self.expected}, not {self.got}"


@dataclass(frozen=True)
class Comparison:
    """How many samples were compared, and in how many a state or an output differed.

    `generated` ones followed the user's `samples`, if those were data. `untried` names whatever
    the design can do that none of them made it do. A board may also have run a `burst`: so
    many samples in so many clocks.
    """

    samples: int
    mismatches: int
    first: Mismatch | None
    generated: int = 0
    untried: tuple[str, ...] = ()
    burst: tuple[int, int] | None = None


def compare(
    core: Core,
    backend: Backend,
    rows: Ints,
    marks: Ints,
    reset_at: int | None = None,
    progress: Callable[[int], None] = lambda done: None,
    unwatched: range = range(0),
) -> Comparison:
    """Run rows through a fresh back end and the model, resetting both before row `reset_at`.

    In the `unwatched` rows only outputs are compared, which spares a board's link.
    """
    if not len(rows):
        raise InputError("there are no samples to compare")
    model, first, mismatches = core.model(), None, 0
    starts = sorted({*range(0, len(rows), BATCH), reset_at or 0, unwatched.start, unwatched.stop})
    starts = [start for start in starts if start < len(rows)]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        if start == reset_at:
            model.reset()
            backend.reset()
        batch = rows[start:end], marks[start:end], start not in unwatched
        expected, got = (_per_step(core, runner, *batch) for runner in (model, backend))
        if model.saturated is not None and backend.saturated is not None:  # no link carries it
            expected[:, -1], got[:, -1] = model.saturated, backend.saturated
        differs = expected != got
        mismatches += int(differs.any(axis=1).sum())
        if first is None and differs.any():
            step, index = map(int, np.argwhere(differs)[0])
            output = index - core.ports.states
            where = core.state_name(index) if output < 0 else f"output {output}"
            where = "the saturation flag" if output == core.ports.output_words else where
            first = Mismatch(start + step, where, int(expected[step, index]), int(got[step, index]))
        progress(end)
    return Comparison(len(rows), mismatches, first)


def _per_step(core: Core, backend: Backend, rows: Ints, marks: Ints, states: bool) -> Ints:
    """Each row's states, its outputs and room for a flag, with zeros for what it lacks."""
    ports, stepped, answered = core.ports, backend.stepped(marks), backend.answered(marks)
    trace = backend.run(rows, marks, states=states)
    words = np.zeros((len(rows), ports.states + ports.output_words + 1), np.int64)
    words[stepped & states, : ports.states] = trace.states
    words[answered, ports.states : -1] = trace.outputs
    return words
