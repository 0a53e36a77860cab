"""The model of a `Spotter`."""

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.ports import Trace
from bitpond.model.stages.sound.kernel import WordFinderRunner

from .backend import Backend
from .classifier import sequence_marks
from .spotter import Spotter


class SpotterModel(Backend):
    """The word finder's model, and the classifier's for whatever that finds."""

    def __init__(self, core: Spotter) -> None:
        super().__init__(core.ports)
        self._core, self._classifier = core, core.classifier.model()
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._finder = WordFinderRunner(self._core.finder, self._core.bands)

    def learnt(self) -> Spotter:
        return self._core

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        outputs = np.zeros((len(rows), self.ports.output_words), np.int64)
        outputs[:, -1] = self._core.classes - 1
        frames, ages, words = self._finder.run(rows, marks)
        if words:
            marks = sequence_marks([len(word) for word in words], len(self._core.weights))
            answers = self._classifier.run(np.concatenate(words), marks).outputs
            outputs[frames] = np.hstack([ages, answers])
        return Trace(outputs, rows[: len(rows) * states].astype(np.int16))
