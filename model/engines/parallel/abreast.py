"""Running single rows on a chip that takes several in each transfer."""

from itertools import pairwise
from typing import Any

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.core.backend import Backend
from bitpond.model.engines.engine import Engine
from bitpond.model.ports import Mark, Trace
from bitpond.model.stages.spec import NONE

from .engine import ParallelForecaster


def padded(rows: Ints, marks: Ints, width: int) -> tuple[Ints, Ints, Ints]:
    """Rows with zeros after each sequence to fill its last transfer, their marks, and their places.

    A last sequence that needs padding is ended by it. No other mark is kept.
    """
    ends = np.flatnonzero(marks & Mark.END_SEQUENCE) + 1
    if (len(rows) - ends.max(initial=0)) % width:
        ends = np.append(ends, len(rows))
    padding = np.cumsum(-np.diff(ends, prepend=0) % width)
    places = np.arange(len(rows))
    places += np.append(0, padding)[ends.searchsorted(places, "right")]
    filled = np.zeros((len(rows) + padding.max(initial=0), rows.shape[1]), rows.dtype)
    flags = np.zeros(len(filled), np.uint8)
    filled[places], flags[ends + padding - 1] = rows, Mark.END_SEQUENCE
    return filled, flags, places


def by_rows(engine: Engine[Any], backend: Backend) -> Backend:
    """A back end that takes the core's own rows, for one that takes an engine's."""
    wide = isinstance(engine, ParallelForecaster) and engine.samples_per_clock > 1
    return Abreast(engine, backend) if wide else backend  # type: ignore[arg-type]


class Abreast(Backend):
    """A run that stops within a transfer has to end its sequence. As the design has no loop, the
    next run takes it up again by repeating the last few rows. The host does any free running.
    """

    def __init__(self, engine: ParallelForecaster, wide: Backend) -> None:
        super().__init__(engine.core.ports)
        self.engine, self.wide, self._memory = engine, wide, engine.memory_rows()
        self._forget()

    def reset(self) -> None:
        self.wide.reset()
        self._forget()

    def learnt(self) -> Any:
        return self.wide.learnt()

    def close(self) -> None:
        self.wide.close()

    def _forget(self) -> None:
        self._past, self._broken_off = np.zeros((0, self.ports.input_words), np.int32), False
        self._last = np.zeros(self.ports.output_words, np.int64)

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        sources = np.array(self.engine.core.feedback)
        fed = (marks & Mark.FEED_BACK != 0) & (sources != NONE).any()
        traces = []
        for start, end in pairwise([0, *(np.flatnonzero(fed[1:]) + 1), len(rows)]):
            part = rows[start:end].copy()
            if fed[start:end].any():
                part[0] = np.where(sources != NONE, self._last[sources], part[0])
            traces.append(self._stream(part, marks[start:end], states))
        return Trace(*map(np.concatenate, zip(*traces, strict=True)))

    def _stream(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        ports, width = self.ports, self.engine.samples_per_clock
        again = self._past[: len(self._past) * self._broken_off]
        filled, flags, places = padded(
            np.vstack([again, rows]), np.pad(marks, (len(again), 0)), width
        )
        transfers = filled.reshape(-1, width * ports.input_words)
        outputs, seen = self.wide.run(transfers, flags[width - 1 :: width], states=states)
        places = places[len(again) :]
        outputs, seen = outputs.reshape(-1, ports.output_words), seen.reshape(-1, ports.states)
        if (ends := np.flatnonzero(marks & Mark.END_SEQUENCE)).size:
            self._forget()
        if len(rest := rows[ends.max(initial=-1) + 1 :]):
            self._past = np.vstack([self._past, rest])[-1 - self._memory :]
            self._broken_off, self._last = bool(flags[-1]), outputs[places[-1]]
        return Trace(outputs[places], seen[places] if states else seen)
