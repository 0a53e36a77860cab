"""`ReservoirClassifier`: from labelled sequences to a classifying design."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bitpond.learn.core.classifier import fit_classifier
from bitpond.learn.pooled.examples import Examples
from bitpond.learn.settings import Progress
from bitpond.model import Backend, Classifier, InputError
from bitpond.model.base.signals import as_sequences, is_complex, is_sequence_list
from bitpond.model.base.spec import Floats

from .base import ReservoirEstimator, one_thread
from .keywords import pooled_settings
from .labels import as_labels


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
        class_weight: str | dict[Any, float] | None = None,
        reject: float = 0.0,
        fan_in: int = 3,
        embedding: int | None = None,
        spectral_radius: float = 0.4,
        input_scaling: float | None = None,
        bias_scaling: float = 1.0,
        leak: float | None = None,
        activation: str | None = None,
        wiring: str = "grown",
        keep_wild: bool = False,
        ranges: Any = None,
        decimate: int = 1,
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
        """Learn from sequences and their labels."""
        settings = pooled_settings(self._keywords(), self.segments, self.reject)
        rng, sequences = self._rng(), self._signals(X, fitting=True)
        classes, numbers, weights = labels = as_labels(y, self.class_weight)
        if len(numbers) != len(sequences):
            raise InputError(f"X has {len(sequences)} sequences, and y has {len(numbers)} labels")
        intake, rows = self._words(sequences, numbers)
        targets = np.eye(len(classes))[numbers]
        examples = Examples(rows, targets, weights[numbers], np.arange(len(rows)))
        fit = fit_classifier(examples, settings, rng, progress)
        self.validation_error_, names = fit.error, labels.names(bool(settings.reject))
        self.classes_ = np.array(names) if settings.reject else classes
        self.design_ = intake.design(
            labels=names,
            temperature=fit.temperature,
            settings=self._settings(len(intake.channels)),
            core=fit.core,
        )
        return self

    def predict(self, X: Any, *, on: Backend | None = None) -> np.ndarray:
        """Each sequence's label, as the chip decides. `on` is a simulation or a board to use."""
        sequences = self._signals(X)
        return self.design_.predict(sequences, on).astype(self.classes_.dtype)

    def decision_function(self, X: Any) -> Floats:
        """The chip's class scores, per step of each sequence; for two classes, their difference."""
        sequences = self._signals(X)
        scores = self.design_.scores(sequences)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, from the chip's scores as calibrated on held-out sequences."""
        sequences = self._signals(X)
        return self.design_.probabilities(self.design_.scores(sequences))

    def transform(self, X: Any) -> Any:
        """The neurons' states: a (steps, neurons) array for each sequence, or for the rows of a
        2-D array, each row's mean states.
        """
        states = super().transform(X)
        if is_sequence_list(X):
            return states
        return states.reshape(np.asarray(X).shape[0], -1, states.shape[1]).mean(axis=1)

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
