"""`ReservoirClassifier`: from labelled sequences to a classifying design."""

from collections.abc import Callable
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from bitpond.learn.readout.scores import ScoreFit
from bitpond.learn.stages.pooling import joined, pooled_means, state_jitter
from bitpond.model import (
    Backend,
    Classifier,
    DelayClassifier,
    DelayLoop,
    Design,
    InputError,
)
from bitpond.model.base.signals import as_sequences, is_sequence_list
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.core.classifier import (
    MAX_CLASSES,
    MAX_SEGMENTS,
    MAX_STEP_BITS,
)
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.design import to_words

from .base import Progress, check_count, one_thread
from .construction import SEARCH_NEURONS, Constructing

WEIGHT_BUDGET = 40 << 10
"""Bits of class weights that leave room for the rest of a design in a small FPGA."""
SEARCH_SEQUENCES, SEARCH_STEPS = 1000, 100_000
SMALL_NEURONS = 256
QUICK_FEATURES, MAX_FEATURES = 4096, 16_384
DSP_BITS, LENGTH_MARGIN = 16, 4
NETWORK_TRIALS: dict[str, list[Any]] = {
    "input_scaling": [0.2, 0.35, 0.7, 1.4],
    "leak": [0.3, 1.0],
    "activation": ["tanh", "sine"],
}
DELAY_LINE_TRIALS: dict[str, list[Any]] = NETWORK_TRIALS | {"leak": [1.0], "activation": ["sine"]}
FEW_CHANNELS, DELAY_LINE = 4, 12
"""So few channels are often a raw waveform, whose class shows only in products of its samples."""
AS_GIVEN: dict[str, list[Any]] = {"input_scaling": [1.0], "leak": [1.0], "activation": ["tanh"]}
LOOP_TRIALS: dict[str, list[Any]] = {"input_scaling": [0.2, 0.3, 0.45, 0.7], "local": [False, True]}
SEGMENT_COST = 0.0005
"""The loss that a segment must save: it takes RAM, and needs the length known ahead."""


class ReservoirClassifier(ClassifierMixin, Constructing):  # type: ignore[misc]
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
        self._check_reservoir_settings()
        rng, sequences = self._rng(), self._signals(X, fitting=True)
        labels = self._encode_labels(y, len(sequences))
        inputs = self._input_channels(np.concatenate(sequences))
        rows = [to_words(sequence, inputs, 16)[0] for sequence in sequences]
        counts, longest = self._segment_counts(len(inputs)), max(map(len, rows))
        check_range("a sequence's length", longest, 1, min(counts) << MAX_STEP_BITS)

        picks = rng.permutation(len(rows))[:SEARCH_SEQUENCES]
        picks = picks[
            : max(50, np.cumsum([len(rows[n]) for n in picks]).searchsorted(SEARCH_STEPS))
        ]
        sample, build = [rows[n] for n in picks], self._builder(rng, rows, picks)

        def fitted(r: AnyReservoir, segments: int, jitter: Floats, picks: Ints) -> ScoreFit:
            features = pooled_means(r, [rows[n] for n in picks], segments)
            return ScoreFit(features, labels[picks], len(self.classes_), jitter)

        settings, trials = self._trials(len(inputs)), []
        for number, setting in enumerate(settings):
            reservoir = build(setting, min(self.n_neurons, SEARCH_NEURONS))
            jitter = state_jitter(reservoir, sample)
            for segments in counts:
                loss = fitted(reservoir, segments, jitter, picks).loss + SEGMENT_COST * segments
                trials.append((loss, segments, setting, reservoir))
            progress((number + 1) / (len(settings) + 1))
        _, segments, setting, reservoir = min(trials, key=lambda trial: trial[0])
        if self.n_neurons > SEARCH_NEURONS:
            reservoir = build(setting, self.n_neurons)
        fit = fitted(reservoir, segments, state_jitter(reservoir, sample), np.arange(len(rows)))
        self.validation_error_ = fit.error
        self.design_ = Design(
            inputs=inputs,
            labels=self.classes_.tolist(),
            settings=self._settings(len(inputs)),
            core=_core(reservoir, fit, segments, longest),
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

    def _segment_counts(self, channels: int) -> list[int]:
        """A small design gets only as many segments as keep it small."""
        nodes = self.n_neurons + 1 + channels * (self.kind != "delay")
        if self.segments is None:
            small, bits = self.n_neurons <= SMALL_NEURONS, 8 * nodes * len(self.classes_)
            most = WEIGHT_BUDGET // bits if small else QUICK_FEATURES // nodes
            return [n for n in (1, 2, 3) if n <= max(most, 1)]
        check_count("segments", self.segments, 1, MAX_SEGMENTS)
        check_range("nodes times segments", nodes * self.segments, 1, MAX_FEATURES)
        return [self.segments]

    def _trials(self, channels: int) -> list[dict[str, Any]]:
        """The settings to try."""
        if self.kind == "delay":
            return self._combinations(LOOP_TRIALS)
        depth = self._depth(self.embedding or 0, channels)
        usual = NETWORK_TRIALS if self.W is None else AS_GIVEN
        trials = self._combinations(usual | {"depth": [depth]})
        line = min(DELAY_LINE, self.n_neurons // (4 * channels))
        if line and self.embedding is None and self.W is None and channels <= FEW_CHANNELS:
            trials += self._combinations(DELAY_LINE_TRIALS | {"depth": [line]})
        return trials

    def _combinations(self, usual: dict[str, list[Any]]) -> list[dict[str, Any]]:
        """Those of some usual values, for the settings that were left open."""
        given = {name: getattr(self, name, None) for name in usual}
        choices = (values if given[n] is None else [given[n]] for n, values in usual.items())
        return [dict(zip(usual, values, strict=True)) for values in product(*choices)]

    def _builder(
        self, rng: np.random.Generator, rows: list[Ints], picks: Ints
    ) -> Callable[[dict[str, Any], int], AnyReservoir]:
        """Makes a reservoir for these sequences, from a trial's settings and a size."""
        words, sample = np.concatenate(rows), joined([rows[n] for n in picks])
        channels, longest = words.shape[1], max(map(len, rows))
        spread = np.maximum(words.std(axis=0) / 2**15, 0.05)

        def build(setting: dict[str, Any], neurons: int) -> AnyReservoir:
            if self.kind == "delay":
                return self._loop(
                    rng, words, neurons=neurons, usual_width=10, longest=longest, **setting
                )
            depth = setting["depth"]
            return self._echo_state_network(
                rng,
                *sample,
                neurons=min(neurons + channels * depth, self.n_neurons),
                input_synapses=max(1, min(channels * (depth + 1), self.fan_in - 1)),
                **setting | {"input_scaling": np.minimum(setting["input_scaling"] / spread, 5)},
            )

        return build


def _core(reservoir: AnyReservoir, fit: ScoreFit, segments: int, longest: int) -> Classifier:
    most = 12 if isinstance(reservoir, DelayLoop) else 16  # a loop's weights may be made of logic
    bits = int(np.clip(WEIGHT_BUDGET // fit.weights.size // 4 * 4, 8, most))
    weights = (
        fit.integer_weights(bits).reshape(segments, reservoir.nodes + 1, -1).transpose(0, 2, 1)
    )
    if not isinstance(reservoir, DelayLoop):
        return Classifier(reservoir=reservoir, weights=weights, weight_bits=bits)
    # Every node has a sum of its own in the fastest builds, so sums are no wider than is useful.
    step_bits = max(DSP_BITS - reservoir.width, (LENGTH_MARGIN * longest // segments).bit_length())
    return DelayClassifier(
        reservoir=reservoir,
        weights=weights,
        weight_bits=bits,
        step_bits=min(step_bits, MAX_STEP_BITS),
    )
