"""The model of any core that has conditioners in front."""

from typing import Any

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.ports import Trace
from bitpond.model.stages.kernel import CodesRunner, Conditioning

from .backend import Backend
from .reservoir_core import ReservoirCore
from .spec import Core


def steps_of(core: Core, rows: Ints, marks: Ints) -> tuple[Any, Ints, Ints]:
    """The bare core, with the rows and marks that reach it in a run from reset."""
    if not (isinstance(core, ReservoirCore) and core.conditioning):
        return core, rows, marks
    _, *given = core.conditioners()[-1]
    return core.bare, *Conditioning(core.conditioning, *given).run(rows, marks)


class ConditionedModel(Backend):
    """The conditioners' models, and then that of the bare core."""

    def __init__(self, core: ReservoirCore) -> None:
        super().__init__(core.ports)
        self._stages, self._bare = core.conditioning, core.bare.model()
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._bare.reset()
        ports = self._bare.ports
        self._conditioning = Conditioning(self._stages, ports.input_words, ports.input_bits)

    def learnt(self) -> ReservoirCore:
        return self._bare.learnt().replace(conditioning=self._stages)

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        steps, marks = self._conditioning.run(rows, marks)
        if isinstance(first := self._conditioning.runners[0], CodesRunner):
            self.saturated = first.saturated
        return self._bare.run(np.ascontiguousarray(steps), marks, states=states)
