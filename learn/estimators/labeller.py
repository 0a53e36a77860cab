"""`ReservoirLabeller`: from a stream with labelled rows to a design that labels rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from bitpond.learn.core.labeller import fit_labeller
from bitpond.learn.pooled.streams import UNLABELLED, Streams
from bitpond.learn.settings import Progress
from bitpond.learn.training_set import MIN_ROWS
from bitpond.model import Backend, InputError, Labeller
from bitpond.model.base.signals import is_sequence_list
from bitpond.model.base.spec import Flags, Floats, check_count
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.labeller import MAX_EVERY
from bitpond.model.ports import closing

from .base import ReservoirEstimator, one_thread, shaped_like
from .keywords import pooled_settings
from .labels import as_labels


class ReservoirLabeller(ClassifierMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns a label for each row of a stream, as an FPGA design that needs no marks.

    The chip answers after `every` so many rows. docs/python.md lists the settings.
    """

    core_type = Labeller

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int | None = None,
        every: int = 1,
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
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @one_thread
    def fit(self, X: Any, y: Any, *, progress: Progress = lambda share: None) -> Self:
        """Learn from a series or a list. Rows labelled None, NaN or "", or masked, are left out."""
        settings = pooled_settings(self._keywords(), segments=1, reject=self.reject)
        check_count("every", self.every, 1, MAX_EVERY)
        rng, xs = self._rng(), self._signals(X, fitting=True)
        given, known = _row_labels(y, xs, is_sequence_list(X))
        if len(given) < 2 * MIN_ROWS:
            raise InputError(f"too little data: {len(given)} sample(s) have a label")
        labels, numbers = as_labels(given, self.class_weight), np.full(len(known), UNLABELLED)
        numbers[known] = labels.numbers
        runs = np.flatnonzero(np.diff(numbers, prepend=UNLABELLED - 1))
        classes = numbers[runs] % (len(labels.classes) + 1)
        intake, rows = self._words(xs, classes, np.diff(runs, append=len(numbers)).tolist())
        stepped = closing(sequence_marks([len(x) for x in xs]), self.decimate)
        streams = Streams(rows, shaped_like(rows, rows, numbers[stepped]), labels.weights)
        fit = fit_labeller(streams, settings, self.every, rng, progress)
        self.validation_error_, names = fit.error, labels.names(bool(settings.reject))
        self.classes_ = np.array(names)
        self.design_ = intake.design(
            labels=names,
            temperature=fit.temperature,
            settings=self._settings(len(intake.channels)),
            core=fit.core,
        )
        return self

    def predict(self, X: Any, *, on: Backend | None = None) -> Any:
        """The chip's latest answer at each row. `on` is a simulation or a board to use."""
        xs = self._signals(X)
        return shaped_like(X, xs, self.design_.predict(xs, on))

    def predict_proba(self, X: Any) -> Any:
        """Each class's probability at each row, as calibrated on held-out stretches."""
        xs = self._signals(X)
        return shaped_like(X, xs, self.design_.probabilities(self.design_.scores(xs)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled rows that are named rightly."""
        xs = self._signals(X)
        given, known = _row_labels(y, xs, is_sequence_list(X))
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(self.design_.predict(xs)[known] == given, weights=weights))


def _row_labels(y: Any, xs: list[Floats], listed: bool) -> tuple[np.ndarray, Flags]:
    """The labels that there are, and which of the rows laid end to end have one."""
    if y is None:
        raise InputError("a labeller requires y to be passed, but the target y is None")
    parts: list[Any] = [
        np.ma.asarray(part, object).filled(np.nan) for part in (y if listed else [y])
    ]
    parts = [part[:, 0] if part.shape[1:] == (1,) else part for part in parts]
    if len(parts) != len(xs):
        raise InputError(f"X has {len(xs)} sequences, and y has {len(parts)}")
    for x, part in zip(xs, parts, strict=True):
        if part.shape != (len(x),):
            raise InputError(f"X has shape {x.shape}, and y {part.shape}: each row needs a label")
    labels = np.concatenate(parts)
    labels[pd.isna(labels)] = ""
    known = labels != ""
    return np.array(labels[known].tolist()), known
