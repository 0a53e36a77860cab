"""The one interface through which any design is run, wherever that is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_range, check_shape, signed_range
from bitpond.model.ports import MARK_BITS, Ports, Trace


class Backend:
    """A design, running: the model, a simulation of its hardware, or a board."""

    batch_states = 1 << 26
    """Long runs go in batches of this many state updates, to keep memory flat and Ctrl-C quick."""

    def __init__(self, ports: Ports) -> None:
        self.ports = ports

    def on_progress(self, share: float) -> None:
        """Told how much is done of a run that takes several batches. Replace it to listen."""

    def reset(self) -> None:
        """Return to the state at power-up, but for any weights that were learnt."""
        raise NotImplementedError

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
            return self._run(rows, flags, states)
        trace = self.ports.empty_trace(flags, states)
        answers = np.concatenate([[0], self.ports.answered(flags).cumsum()])
        for start in range(0, len(rows), size):
            end = min(start + size, len(rows))
            part = self._run(rows[start:end], flags[start:end], states)
            trace.outputs[answers[start] : answers[end]], trace.states[start:end] = part
            self.on_progress(end / len(rows))
        return trace

    def step(self, row: ArrayLike, mark: int = 0) -> Trace:
        """Run one row, and return its states too."""
        return self.run(np.reshape(row, (1, -1)), [mark], states=True)

    def learnt(self) -> Any:
        """The core with its weights as they are now. Learning lasts through `reset`."""
        raise InputError("this back end cannot read weights: use the model or a serial port")

    def close(self) -> None:
        """Release whatever the back end holds."""

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        raise NotImplementedError
