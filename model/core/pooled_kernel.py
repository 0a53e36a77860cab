"""The bit-exact models of the cores that pool their states."""

from typing import Any

import numpy as np

from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Flags, Ints
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Mark, Trace
from bitpond.model.stages.reference import with_winner
from bitpond.model.stages.spec import NONE, POOLED_BITS, STEP_FEATURE

from .backend import Backend
from .classifier import Classifier, SequenceRegressor
from .kernel import Pool
from .labeller import Labeller


class SequenceModel(Backend):
    """That of a `Classifier` or a `SequenceRegressor`."""

    def __init__(self, core: Classifier | SequenceRegressor) -> None:
        super().__init__(core.ports)
        self._pool = Pool(core.reservoir, core.segments, core.step_bits)
        self._core, self._weights = core, np.hstack(list(core.weights))

    def reset(self) -> None:
        self._pool.reset()

    def learnt(self) -> Classifier | SequenceRegressor:
        return self._core

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        pooled, recorded = self._pool.run(rows, marks, states)
        scores = pooled @ self._weights.T
        if isinstance(self._core, Classifier):
            return Trace(with_winner(scores), recorded)
        return Trace(scores // (pooled[:, -1:] // STEP_FEATURE), recorded)


class LabellerModel(Backend):
    """That of a `Labeller`."""

    batch_states = 1 << 22

    def __init__(self, core: Labeller) -> None:
        super().__init__(core.ports)
        self._core, self._reservoir = core, Pool(core.reservoir)
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._reservoir.reset()
        self._sums, self._named = np.zeros(self.ports.states + 1, np.int32), NONE

    def learnt(self) -> Labeller:
        return self._core

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        core, answered, ends = self._core, self.answered(marks), marks & Mark.END_SEQUENCE != 0
        recorded = self._reservoir.run(rows, marks, states=True).states
        sums = smoothed(recorded, core.smoothing_bits, answered, ends, self._sums)
        scores = (sums @ core.weights[0].T.astype(float)).astype(np.int64)  # exact below 2**53
        self._named = favour_last(scores, core.margin, ends[answered], self._named)
        return Trace(with_winner(scores), recorded[: len(recorded) * states])


@compiled
def smoothed(states: Ints, bits: int, wanted: Flags, ends: Flags, sums: Ints) -> Any:
    """The leaky sums at the `wanted` rows, as floats. `sums` carries on; the bias's is last."""
    found, count = np.empty((wanted.sum(), len(sums))), 0
    for t in range(len(states)):
        for n in range(states.shape[1]):
            sums[n] += (states[t, n] >> STATE_BITS - POOLED_BITS) - (sums[n] >> bits)
        sums[-1] += STEP_FEATURE - (sums[-1] >> bits)
        if wanted[t]:
            for n in range(len(sums)):
                found[count, n] = sums[n]
            count += 1
        if ends[t]:
            sums[:] = 0
    return found


@compiled
def favour_last(scores: Any, margin: Any, ends: Flags, named: int) -> int:
    """Add the margin to the class that won the row before. Returns the last winner."""
    for t in range(len(scores)):
        if named != NONE:
            scores[t, named] += margin
        named = NONE if ends[t] else scores[t].argmax()
    return named
