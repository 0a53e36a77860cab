"""`ReservoirClassifier`: from labelled sequences to a classifying design."""

from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from bitpond.model import Backend, Classifier, Design, InputError, Reservoir
from bitpond.model.classifier import (
    MAX_CLASSES,
    MAX_SEGMENTS,
    MAX_STEP_BITS,
    STEP_FEATURE,
    sequence_marks,
)
from bitpond.model.design import to_words
from bitpond.model.runner import Pool, reservoir_states
from bitpond.model.signals import as_sequences, is_sequence_list
from bitpond.model.spec import Floats, Ints, check_range

from .base import Progress, ReservoirEstimator, check_count, one_thread
from .scores import ScoreFit, within_covariance

WEIGHT_BUDGET = 32 << 10
"""Bits of class weights that leave room for the rest of a design in a small FPGA."""
SEARCH_SEQUENCES, SEARCH_STEPS = 1000, 100_000
JITTER_STEPS = 10_000
SEGMENT_COST = 0.0005
"""The loss that a segment must save: it takes RAM, and needs the length known ahead."""


class ReservoirClassifier(ClassifierMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns one label for each sequence, as an FPGA design that decides on the chip.

    Give it a list of (steps, channels) arrays of any lengths, or a 3-D array. In a 2-D array each
    row is a sequence of one channel. docs/python.md lists the settings.
    """

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int = 16,
        segments: int | None = None,
        fan_in: int = 3,
        embedding: int = 0,
        spectral_radius: float = 0.4,
        input_scaling: float | None = None,
        bias_scaling: float = 1.0,
        leak: float | None = None,
        activation: str | None = None,
        wiring: str = "random",
        stream_noise: bool = False,
        intrinsic_plasticity: bool = False,
        decorrelate: bool = False,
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
        self._arithmetic()
        rng, sequences = self._rng(), self._signals(X, fitting=True)
        labels = self._encode_labels(y, len(sequences))
        inputs = self._input_channels(np.concatenate(sequences))
        rows = [to_words(sequence, inputs, 16)[0] for sequence in sequences]
        spread = np.maximum(np.concatenate(rows).std(axis=0) / 2**15, 0.05)

        sample = rng.permutation(len(rows))[:SEARCH_SEQUENCES]
        sample = sample[
            : max(50, np.cumsum([len(rows[n]) for n in sample]).searchsorted(SEARCH_STEPS))
        ]

        def fitted(reservoir: Reservoir, segments: int, jitter: Floats, picks: Ints) -> ScoreFit:
            features = pooled_means(reservoir, [rows[n] for n in picks], segments)
            return ScoreFit(features, labels[picks], len(self.classes_), jitter)

        depth, settings, trials = self._depth(self.embedding, len(inputs)), self._trials(), []
        for number, (scaling, leak, activation) in enumerate(settings):
            reservoir = self._echo_state_network(
                rng,
                *joined([rows[n] for n in sample]),
                depth,
                input_scaling=np.minimum(scaling / spread, 5),
                leak=leak,
                activation=activation,
                input_synapses=max(1, min(len(inputs) * (depth + 1), self.fan_in - 1)),
            )
            jitter = state_jitter(reservoir, [rows[n] for n in sample])
            per_segment = len(self.classes_) * (reservoir.nodes + 1)
            for segments in self._segment_counts(per_segment):
                loss = fitted(reservoir, segments, jitter, sample).loss + SEGMENT_COST * segments
                trials.append((loss, segments, reservoir, jitter))
            progress((number + 1) / (len(settings) + 1))
        _, segments, reservoir, jitter = min(trials, key=lambda trial: trial[0])
        check_range("a sequence's length", [len(r) for r in rows], 1, segments << MAX_STEP_BITS)

        bits = int(np.clip(WEIGHT_BUDGET // (segments * per_segment) // 4 * 4, 8, 16))
        weights = fitted(reservoir, segments, jitter, np.arange(len(rows))).integer_weights(bits)
        weights = weights.reshape(segments, reservoir.nodes + 1, -1).transpose(0, 2, 1)
        self.design_ = Design(
            inputs=inputs,
            labels=self.classes_.tolist(),
            settings=self._settings(len(inputs)),
            core=Classifier(reservoir=reservoir, weights=weights, weight_bits=bits),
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
        return list(table[:, :, None])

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

    def _segment_counts(self, weights_per_segment: int) -> list[int]:
        if self.segments is None:
            return [n for n in (1, 2, 3) if n == 1 or 8 * n * weights_per_segment <= WEIGHT_BUDGET]
        check_count("segments", self.segments, 1, MAX_SEGMENTS)
        return [self.segments]

    def _trials(self) -> list[tuple[float, float, str]]:
        """The input scalings, leaks and activations to try."""
        given = (self.input_scaling, self.leak, self.activation)
        if self.W is not None:
            usual: list[Any] = [[1.0], [1.0], ["tanh"]]
        else:
            usual = [[0.2, 0.35, 0.7, 1.4], [0.3, 1.0], ["tanh", "sine"]]
        return list(product(*(u if g is None else [g] for g, u in zip(given, usual, strict=True))))


def joined(rows: list[Ints], segments: int = 1) -> tuple[Ints, Ints]:
    """Sequences laid end to end, and their marks."""
    return np.concatenate(rows), sequence_marks([len(sequence) for sequence in rows], segments)


def pooled_means(reservoir: Reservoir, rows: list[Ints], segments: int) -> Floats:
    """The chip's sums over each sequence's length, which does not change the winning class."""
    lengths = [len(sequence) for sequence in rows]
    pool = Pool(reservoir, segments, MAX_STEP_BITS)
    sums = pool.run(*joined(rows, segments)).outputs
    return sums / (STEP_FEATURE * np.array(lengths, float)[:, None])


def state_jitter(reservoir: Reservoir, rows: list[Ints]) -> Floats:
    """How the states vary within the first few of some sequences."""
    ends = np.cumsum([len(sequence) for sequence in rows])
    rows = [sequence[:JITTER_STEPS] for sequence in rows[: ends.searchsorted(JITTER_STEPS) + 1]]
    lengths = [len(sequence) for sequence in rows]
    states = reservoir_states(reservoir, *joined(rows))
    return within_covariance(np.split(states / 2**15, np.cumsum(lengths[:-1], dtype=int)))
