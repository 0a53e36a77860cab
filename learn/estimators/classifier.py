"""`ReservoirClassifier`: from labelled sequences to a classifying design."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from bitpond.learn.core.classifier import fit_classifier
from bitpond.learn.settings import Progress
from bitpond.model import Backend, Classifier, Design, InputError
from bitpond.model.base.signals import as_sequences, is_complex, is_sequence_list
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.core.classifier import MAX_CLASSES
from bitpond.model.design import to_words

from .base import ReservoirEstimator, one_thread
from .keywords import classifier_settings


class ReservoirClassifier(ClassifierMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns one label for each sequence, as an FPGA design that decides on the chip.

    Give it a list of (steps, channels) arrays of any lengths, or a 3-D array. In a 2-D array each
    row is a sequence of one channel. docs/python.md lists the settings.
    """

    core_type = Classifier

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int | None = None,
        segments: int | None = None,
        fan_in: int = 3,
        embedding: int | None = None,
        spectral_radius: float = 0.4,
        input_scaling: float | None = None,
        bias_scaling: float = 1.0,
        leak: float | None = None,
        activation: str | None = None,
        wiring: str = "random",
        keep_wild: bool = False,
        stream_noise: bool = False,
        intrinsic_plasticity: bool = False,
        decorrelate: bool = False,
        beta: float | None = None,
        phi0: float | None = None,
        tau: float | None = None,
        theta: float | None = None,
        delay_frames: int | None = None,
        mismatch: int | None = None,
        difference: int | None = None,
        epsilon: float | None = None,
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @one_thread
    def fit(self, X: Any, y: Any, *, progress: Progress = lambda share: None) -> Self:
        """Learn from sequences and their labels.

        Of the settings left at None, a few values each are tried, and judged by leaving each
        training sequence out in turn.
        """
        settings = classifier_settings(self._keywords())
        rng, sequences = self._rng(), self._signals(X, fitting=True)
        labels = self._encode_labels(y, len(sequences))
        sequences = self._tamed(sequences, labels)
        inputs = self._input_channels(np.concatenate(sequences))
        rows = [to_words(sequence, inputs, 16)[0] for sequence in sequences]
        core, self.validation_error_ = fit_classifier(rows, labels, settings, rng, progress)
        self.design_ = Design(
            inputs=inputs,
            labels=self.classes_.tolist(),
            settings=self._settings(len(inputs)),
            core=core,
        )
        return self

    def predict(self, X: Any, *, on: Backend | None = None) -> np.ndarray:
        """Each sequence's label, as the chip decides. `on` is a simulation or a board to use."""
        sequences = self._signals(X)
        return self.design_.predict(sequences, on).astype(self.classes_.dtype)

    def decision_function(self, X: Any) -> Floats:
        """The chip's class scores, per step of each sequence; for two classes, their difference."""
        sequences = self._signals(X)
        scores = self.design_.core.model().run(*self.design_.encode(sequences)).outputs[:, :-1]
        scores = scores / np.array([[len(sequence)] for sequence in sequences], float)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: Any) -> Any:
        """The neurons' states: a (steps, neurons) array for each sequence, or for the rows of a
        2-D array, each row's mean states.
        """
        states = super().transform(X)
        if is_sequence_list(X):
            return states
        return states.reshape(np.asarray(X).shape[0], -1, states.shape[1]).mean(axis=1)

    @classmethod
    def from_design(cls, design: Design) -> Self:
        estimator = super().from_design(design)
        estimator.classes_ = np.array(design.labels)
        return estimator

    def _signals(self, X: Any, *, fitting: bool = False) -> list[Floats]:
        if is_sequence_list(X):
            if fitting or hasattr(X[0] if len(X) else X, "columns"):
                return super()._signals(X, fitting=fitting)
            check_is_fitted(self)
            return as_sequences(X, channels=len(self.design_.inputs))
        (table,) = super()._signals(X, fitting=fitting)
        if np.asarray(X).ndim == 1:
            raise InputError("X must hold several sequences. Reshape your data: for one, pass [X]")
        return list(table.reshape(len(table), -1, 1 + is_complex(X)))

    def _encode_labels(self, y: Any, count: int) -> Ints:
        if y is None:
            raise InputError("a classifier requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        if len(y) != count:
            raise InputError(f"X has {count} sequences, and y has {len(y)} labels")
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels name only one class, and a classifier needs two or more")
        check_range("the number of classes", len(self.classes_), 2, MAX_CLASSES)
        return labels
