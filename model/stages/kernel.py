"""The conditioners' models, which take rows a batch at a time."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Flags, Ints
from bitpond.model.ports import Mark, closing

from .conditioner import Conditioner
from .conditioning import Codes, Decimation, Limits
from .reference import with_outside
from .sound.kernel import FilterBankRunner
from .sound.spec import FilterBank

END_SEQUENCE = int(Mark.END_SEQUENCE)


class Runner(Protocol):
    """A conditioner's model, made from its spec and the words and bits of the rows it gives."""

    def run(self, rows: Ints, marks: Ints) -> Ints:
        """A row for each step among these rows, carrying on from the last call."""


class CodesRunner:
    """After a run, `saturated` has the flag as each row left it."""

    def __init__(self, spec: Codes, words: int, bits: int) -> None:
        self._spans, self._raised = np.array(spec.spans(bits)), np.zeros(1, np.bool_)
        self.saturated: Flags = np.zeros(0, bool)

    def run(self, rows: Ints, marks: Ints) -> Ints:
        """The codes as words."""
        words, self.saturated = np.empty(rows.shape, np.int32), np.empty(len(rows), bool)
        _convert(self._spans, self._raised, rows, marks, words, self.saturated)
        return words


@compiled
def _convert(
    spans: Ints, raised: Flags, rows: Ints, marks: Ints, words: Ints, flags: Flags
) -> None:
    for t in range(len(rows)):
        for c in range(len(spans)):
            code = min(max(rows[t, c], spans[c, 0]), spans[c, 1])
            raised[0] |= code != rows[t, c]
            words[t, c] = code - spans[c, 2] << 16 >> 16 - spans[c, 3]
        flags[t], raised[0] = raised[0], raised[0] and not marks[t] & END_SEQUENCE


class LimitsRunner:
    """It keeps no state, so its reference serves."""

    def __init__(self, spec: Limits, words: int, bits: int) -> None:
        self._spec = spec

    def run(self, rows: Ints, marks: Ints) -> Ints:
        """The rows, each with one more word."""
        return with_outside(self._spec, rows)


class DecimationRunner:
    """Integrators at the rate of the rows, and combs at that of the steps."""

    def __init__(self, spec: Decimation, words: int, bits: int) -> None:
        self._spec = spec
        self._memory = np.zeros((2, words, spec.order), np.int64), np.zeros(1, np.int64)

    def run(self, rows: Ints, marks: Ints) -> Ints:
        """The filtered rows."""
        steps, spec = np.empty(rows.shape, np.int32), self._spec
        return steps[: _decimate(spec.factor, spec.growth, *self._memory, rows, marks, steps)]


@compiled
def _decimate(
    factor: int, growth: int, sums: Ints, phase: Ints, rows: Ints, marks: Ints, steps: Ints
) -> int:
    count = 0
    for t in range(len(rows)):
        phase[0] += 1
        whole, ends = phase[0] == factor, marks[t] & END_SEQUENCE != 0
        for c in range(rows.shape[1]):
            total = np.int64(rows[t, c])
            for k in range(sums.shape[2]):  # they wrap, and the combs undo that
                sums[0, c, k] = total = total + sums[0, c, k]
            for k in range(sums.shape[2] * whole):
                sums[1, c, k], total = total, total - sums[1, c, k]
            steps[count, c] = total >> growth if whole else rows[t, c]
        if whole or ends:
            count, phase[0] = count + 1, 0
        if ends:
            sums[:] = 0
    return count


RUNNERS: dict[type[Conditioner], Callable[[Any, int, int], Runner]] = {
    Codes: CodesRunner,
    Limits: LimitsRunner,
    Decimation: DecimationRunner,
    FilterBank: FilterBankRunner,
}


class Conditioning:
    """Some conditioners in a chain, from reset, whose last gives `words` words of `bits` bits."""

    def __init__(self, stages: Sequence[Conditioner], words: int, bits: int) -> None:
        self._stages, self.runners = stages, list[Runner]()
        for stage in reversed(stages):
            self.runners.insert(0, RUNNERS[type(stage)](stage, words, bits))
            words, bits = stage.taken(words, bits)
        self._waiting: list[Ints] = [np.zeros(0, np.uint8)] * len(stages)

    def run(self, rows: Ints, marks: Ints) -> tuple[Ints, Ints]:
        """The rows and marks of the steps among these rows."""
        for n, (stage, runner) in enumerate(zip(self._stages, self.runners, strict=True)):
            rows = runner.run(rows, marks)
            if stage.rows_per_step > 1:
                marks = np.concatenate([self._waiting[n], marks])
                edges = np.r_[0, np.flatnonzero(closing(marks, stage.rows_per_step)) + 1]
                self._waiting[n] = marks[edges[-1] :]
                marks = np.bitwise_or.reduceat(marks[: edges[-1]], edges[:-1])
        return rows, marks
