"""The one interface through which any design is run, wherever that is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Flags, Ints, check_range, check_shape, signed_range
from bitpond.model.ports import MARK_BITS, Mark, Ports, Trace


class Backend:
    """A design, running: the model, a simulation of its hardware, or a board."""

    batch_states = 1 << 26
    """Long runs go in batches of this many state updates, to keep memory flat and Ctrl-C quick."""

    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.position = 0
        """How many rows of the present sequence have been run."""
        self.saturated: Flags | None = None
        """The saturation flag after each row of the last run, if there is one and it is seen."""

    def on_progress(self, share: float) -> None:
        """Told how much is done of a run that takes several batches. Replace it to listen."""

    def reset(self) -> None:
        """Return to the state at power-up, but for any weights that were learnt."""
        self.position = 0

    def run(
        self, inputs: ArrayLike, marks: ArrayLike | None = None, *, states: bool = False
    ) -> Trace:
        """Stream rows through the design, carrying on from where the last call left off."""
        rows = np.asarray(inputs)
        if rows.dtype.kind not in "iu":
            raise InputError("input rows must be integers; `Design.encode` makes them")
        check_shape("the input rows", rows, (len(rows), self.ports.input_words))
        check_range("an input word", rows, *signed_range(self.ports.input_bits))
        flags = np.zeros(len(rows), np.uint8) if marks is None else np.asarray(marks)
        check_shape("the marks", flags, (len(rows),))
        check_range("a mark", flags, 0, (1 << MARK_BITS) - 1)
        rows, flags = np.ascontiguousarray(rows, np.int32), flags.astype(np.uint8)
        size = max(1, self.batch_states // self.ports.states)
        if len(rows) <= size:
            return self._run_batch(rows, flags, states)
        trace, answers, steps, seen = self.empty_trace(flags, states), 0, 0, []
        for start in range(0, len(rows), size):
            end = min(start + size, len(rows))
            part = self._run_batch(rows[start:end], flags[start:end], states)
            trace.outputs[answers : (answers := answers + len(part.outputs))] = part.outputs
            trace.states[steps : (steps := steps + len(part.states))] = part.states
            seen += [] if self.saturated is None else [self.saturated]
            self.on_progress(end / len(rows))
        self.saturated = np.concatenate(seen) if seen else None
        return trace

    def answered(self, marks: Ints) -> Flags:
        """For each of the coming rows, whether an output row follows."""
        return self.ports.answered(marks, self.position)

    def stepped(self, marks: Ints) -> Flags:
        """For each of the coming rows, whether new states follow."""
        return self.ports.stepped(marks, self.position)

    def empty_trace(self, marks: Ints, states: bool) -> Trace:
        """Room for what the coming rows give."""
        ports, steps = self.ports, np.count_nonzero(self.stepped(marks)) if states else 0
        return Trace(
            np.empty((np.count_nonzero(self.answered(marks)), ports.output_words), np.int64),
            np.empty((steps, ports.states), np.int16),
        )

    def step(self, row: ArrayLike, mark: int = 0) -> Trace:
        """Run one row, and return its states too."""
        return self.run(np.reshape(row, (1, -1)), [mark], states=True)

    def learnt(self) -> Any:
        """The core with its weights as they are now. Learning lasts through `reset`."""
        raise InputError("this back end cannot read weights: use the model or a serial port")

    def close(self) -> None:
        """Release whatever the back end holds."""

    def _run_batch(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        trace = self._run(rows, marks, states)
        if self.ports.rows_per_step > 1 or self.ports.rows_per_output not in (1, "sequence"):
            ends = np.flatnonzero(marks & Mark.END_SEQUENCE)
            self.position = len(marks) + (-1 - int(ends[-1]) if len(ends) else self.position)
        return trace

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        raise NotImplementedError
