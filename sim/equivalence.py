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
    """How many samples were compared, and in how many a state or an output differed."""

    samples: int
    mismatches: int
    first: Mismatch | None


def compare(
    core: Core,
    backend: Backend,
    rows: Ints,
    marks: Ints,
    reset_at: int | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> Comparison:
    """Run rows through a fresh back end and the model, resetting both before row `reset_at`."""
    if not len(rows):
        raise InputError("there are no samples to compare")
    model, first, mismatches = core.model(), None, 0
    starts = sorted({*range(0, len(rows), BATCH), reset_at or 0})
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        if start == reset_at:
            model.reset()
            backend.reset()
        batch = rows[start:end], marks[start:end]
        expected, got = (_per_step(core, runner, *batch) for runner in (model, backend))
        differs = expected != got
        mismatches += int(differs.any(axis=1).sum())
        if first is None and differs.any():
            step, index = map(int, np.argwhere(differs)[0])
            output = index - core.ports.states
            where = core.state_name(index) if output < 0 else f"output {output}"
            first = Mismatch(start + step, where, int(expected[step, index]), int(got[step, index]))
        progress(end)
    return Comparison(len(rows), mismatches, first)


def _per_step(core: Core, backend: Backend, rows: Ints, marks: Ints) -> Ints:
    """Each row's states, and then its outputs or zeros."""
    trace = backend.run(rows, marks, states=True)
    outputs = np.zeros((len(rows), core.ports.output_words), np.int64)
    outputs[core.ports.answered(marks)] = trace.outputs
    return np.hstack([trace.states, outputs])
