"""`ReservoirRegressor`: from a time series to a forecasting design."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from bitpond.model import Backend, Design, Forecaster, InputError, Reservoir
from bitpond.model.classifier import sequence_marks
from bitpond.model.forecaster import MAX_OUTPUTS
from bitpond.model.runner import Pool
from bitpond.model.signals import as_sequences, is_sequence_list
from bitpond.model.spec import Floats, Ints, check_choice, check_range

from . import growth
from .base import Progress, ReservoirEstimator, check_count, one_thread, shaped_like
from .candidates import Proposer
from .embedding import filter_depth, usual_depth
from .lesson import Lesson, hold_out
from .readout import ReadoutFit, fit_readout
from .scaling import Scaling, choose_scaling

WIRINGS = ("grown", "random")
MIN_ROWS = 5
CLEAR_WIN = 10
"""A network whose error is this many times below the long filter's has no need of its delays."""
BATCH_STATES = 1 << 21


class ReservoirRegressor(RegressorMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns to map a time series to targets, step by step, as an FPGA design.

    `predict` returns exactly what the chip does. docs/python.md lists the settings.
    """

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int = 16,
        wiring: str = "grown",
        fan_in: int = 3,
        embedding: int | None = None,
        washout: int | None = None,
        ridge: float | None = None,
        noise: float = 0.0,
        spectral_radius: float = 0.9,
        input_scaling: float = 1.0,
        bias_scaling: float = 0.5,
        leak: float = 1.0,
        activation: str = "tanh",
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @one_thread
    def fit(self, X: Any, y: Any, *, progress: Progress = lambda share: None) -> Self:
        """Learn from one series, or from lists of sequences that each start from reset."""
        check_choice("wiring", self.wiring, WIRINGS)
        check_range("noise", self.noise, 0, 1)
        check_range("ridge", self.ridge or 0, 0, 1e6)
        self._arithmetic()
        rng = self._rng()
        xs = self._signals(X, fitting=True)
        channels = xs[0].shape[1]
        ys, output_names, flat = _targets(y, xs, is_sequence_list(X))
        scaling = choose_scaling(xs, ys, self._input_names(channels), output_names)
        lesson, washout = self._lesson(xs, ys, scaling, rng)

        reservoir, fit = self._network(lesson, washout, rng, progress)
        self.ridge_, self.washout_ = fit.penalties, washout
        self.design_ = Design(
            inputs=scaling.inputs,
            outputs=scaling.outputs,
            horizon=min((h for _, h in scaling.leads.values()), default=0),
            settings=self._settings(channels) | {"flat_targets": flat},
            core=Forecaster(
                reservoir=reservoir,
                readout=fit.readout,
                word_bits=scaling.word_bits,
                differenced=scaling.differenced,
                anchors=scaling.anchors,
                feedback=scaling.feedback,
            ),
        )
        return self

    def predict(self, X: Any, *, on: Backend | None = None) -> Any:
        """One row for each step, from reset. `on` is a simulation or a board to use for it."""
        sequences = self._signals(X)
        return shaped_like(X, sequences, self._like_targets(self.design_.predict(sequences, on)))

    def generate(self, X: Any, steps: int, *, on: Backend | None = None) -> Floats:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it."""
        sequences = self._signals(X)
        return self._like_targets(self.design_.generate(sequences, steps, on))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, over the steps of each sequence that follow its washout."""
        xs = self._signals(X)
        ys, _, _ = _targets(y, xs, is_sequence_list(X))
        settled = np.concatenate(
            [np.arange(len(x)) >= min(self._washout([x]), len(x) // 2) for x in xs]
        )
        weights = None if sample_weight is None else np.asarray(sample_weight)[settled]
        predicted = self.design_.predict(xs)[settled]
        return float(r2_score(np.concatenate(ys)[settled], predicted, sample_weight=weights))

    def _network(
        self, lesson: Lesson, washout: int, rng: np.random.Generator, progress: Progress
    ) -> tuple[Reservoir, ReadoutFit]:
        """A reservoir with its readout: behind the usual delay line, or a longer one if better."""
        channels, neurons = lesson.rows.shape[1], self.n_neurons
        excerpt = lesson.excerpt(growth.MAX_ROWS, washout)
        own_matrices = self.W is not None or self.W_in is not None

        def attempt(depth: int, surplus: float) -> tuple[Reservoir, ReadoutFit]:
            if self.wiring == "grown" and not own_matrices:
                proposer = Proposer(self._arithmetic(), channels, depth, self.fan_in, rng)
                r = growth.grow(proposer, excerpt, neurons, surplus, progress)
            else:
                r = self._echo_state_network(rng, channels, depth)
            return r, fit_readout(_batches(r, lesson), r.first_active, self.ridge)

        if own_matrices or self.embedding is not None:
            return attempt(self._depth(self.embedding or 0, channels), growth.SURPLUS)
        usual, (longer, filter_loss) = (
            usual_depth(channels, neurons),
            filter_depth(excerpt, neurons),
        )
        attempts = [attempt(usual, growth.SURPLUS)]
        if longer > usual and attempts[0][1].held_out_loss > filter_loss - np.log(CLEAR_WIN):
            attempts.append(attempt(longer, 0))
        return min(attempts, key=lambda pair: pair[1].held_out_loss)

    def _like_targets(self, outputs: Floats) -> Floats:
        return outputs[:, 0] if self.design_.settings.get("flat_targets") else outputs

    def _washout(self, xs: list[Floats]) -> int:
        if self.washout is None:
            return min(200, int(np.median([len(x) for x in xs])) // 10)
        check_count("washout", self.washout, 0, 2**62)
        return self.washout

    def _lesson(
        self, xs: list[Floats], ys: list[Floats], scaling: Scaling, rng: np.random.Generator
    ) -> tuple[Lesson, int]:
        washout, lengths = self._washout(xs), [len(x) for x in xs]
        scored = np.concatenate([np.arange(length) >= washout for length in lengths])
        if scored.sum() < MIN_ROWS:
            raise InputError(
                f"too little data: a washout of {washout} leaves {scored.sum()} of "
                f"{len(scored)} sample(s), and fitting needs at least {MIN_ROWS}"
            )
        x, marks = np.concatenate(xs), sequence_marks(lengths)
        if self.noise:
            x = x + rng.normal(size=x.shape) * [self.noise * 2**15 * c.step for c in scaling.inputs]
        rows, targets = scaling.lesson(x, np.concatenate(ys), marks)
        return Lesson(rows, marks, targets, scored, hold_out(scored)), washout

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _targets(y: Any, xs: list[Floats], listed: bool) -> tuple[list[Floats], list[str], bool]:
    """Targets to go with some sequences, their names, and whether they came as flat arrays."""
    if y is None:
        raise InputError("a regressor requires y to be passed, but the target y is None")
    parts = list(y) if listed else [y]
    if len(parts) != len(xs):
        raise InputError(f"X has {len(xs)} sequences, and y has {len(parts)}")
    ys = [
        as_sequences(part if hasattr(part, "ndim") else np.asarray(part), "y")[0] for part in parts
    ]
    for index, (x, target) in enumerate(zip(xs, ys, strict=True)):
        if target.shape != (len(x), ys[0].shape[1]):
            place = f" in sequence {index}" if listed else ""
            raise InputError(f"X has {len(x)} rows{place}, and y has shape {target.shape}")
    count = ys[0].shape[1]
    check_range("the number of targets", count, 1, MAX_OUTPUTS)
    names = getattr(parts[0], "columns", [getattr(parts[0], "name", None)] * count)
    names = [name if isinstance(name, str) else f"y{m}" for m, name in enumerate(names)]
    return ys, names, np.asarray(parts[0]).ndim == 1


def _batches(reservoir: Reservoir, lesson: Lesson) -> Iterator[tuple[Ints, Floats, Any]]:
    pool, size = Pool(reservoir), max(1, BATCH_STATES // reservoir.nodes)
    for start in range(0, len(lesson.rows), size):
        part = slice(start, start + size)
        states, scored = (
            pool.run(lesson.rows[part], lesson.marks[part], True).states,
            lesson.scored[part],
        )
        yield states[scored], lesson.targets[part][scored], lesson.held_out[part][scored]
