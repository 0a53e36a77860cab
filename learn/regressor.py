"""`ReservoirRegressor`: from a time series to a forecasting design."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from bitpond.model import Backend, Design, Forecaster, InputError, Mark, Readout, Reservoir, Stdp
from bitpond.model.classifier import sequence_marks
from bitpond.model.reservoir import MAX_FAN_IN
from bitpond.model.runner import Pool
from bitpond.model.signals import is_sequence_list
from bitpond.model.spec import Floats, Ints, check_choice, check_range

from . import growth
from .base import Progress, ReservoirEstimator, check_count, one_thread, shaped_like
from .candidates import Proposer
from .embedding import filter_depth, usual_depth
from .lesson import Lesson, batches, hold_out, past_washout
from .online import LMS_HEADROOM, Rls, adapted, lms_for, rescaled
from .readout import ReadoutFit, fit_readout
from .scaling import Scaling, choose_scaling, readout_targets
from .targets import as_targets
from .wiring import contractive

WIRINGS = ("grown", "random")
RANDOM_WIRING_SETTINGS = ("spectral_radius", "input_scaling", "bias_scaling", "leak", "activation")
LEARNING_RIDGE = 1e-4
CLEAR_WIN = 10
"""A network whose error is this many times below the long filter's has no need of its delays."""


class ReservoirRegressor(RegressorMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns to map a time series to targets, step by step, as an FPGA design.

    `predict` returns exactly what the chip does. docs/python.md lists the settings.
    """

    _stream: Any = None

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
        stdp: bool | Stdp | dict[str, Any] = False,
        online: bool = False,
        learning_rate: float = 0.3,
        forgetting: float = 1.0,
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
        self._check_settings()
        rng = self._rng()
        xs = self._signals(X, fitting=True)
        channels = xs[0].shape[1]
        ys, output_names, flat = as_targets(y, xs, is_sequence_list(X))
        scaling = choose_scaling(xs, ys, self._input_names(channels), output_names)
        if self.online and any(h > 1 for _, h in scaling.leads.values()):
            raise InputError(
                "an online readout needs each target one row later, so a horizon of 0 or 1"
            )
        lesson, washout = self._lesson(xs, ys, scaling, rng)

        reservoir, fit = self._network(lesson, washout, rng, progress)
        self.washout_ = washout
        self._remember(fit)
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
                stdp=self._rule(),
                lms=lms_for(fit.readout, fit.moments, self.learning_rate) if self.online else None,
            ),
        )
        return self

    @one_thread
    def refit(self, X: Any, y: Any, *, on: Backend | None = None) -> Self:
        """Fit a new readout, and nothing else, to the states of the model or of a board."""
        xs = self._signals(X)
        ys = as_targets(y, xs, is_sequence_list(X))[0]
        self.washout_, backend = self._washout(xs), on or self._core.model()
        scored = past_washout(xs, self.washout_)
        backend.reset()
        seen = self._observe(backend, xs, ys, scored, hold_out(scored), ends=True)
        fit = fit_readout(seen, self._core.reservoir.first_active, self._ridge(), self._headroom())
        self._remember(fit)
        return self._with_readout(fit.readout)

    @one_thread
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Update the readout by recursive least squares, with rows that follow the last call's.

        The first call, on an estimator that is not fitted, is `fit`. Each row scales the weight of
        all earlier ones by `forgetting`.
        """
        first = not hasattr(self, "design_")
        if first:
            self.fit(X, y)
        if is_sequence_list(X):
            raise InputError("partial_fit continues one series, so X cannot be a list of sequences")
        (x,) = xs = self._signals(X)
        if self._stream is None:
            self._stream = (self._core.model(), -min(self._washout(xs), len(x) // 2))
        if not hasattr(self, "_rls"):
            self._rls = Rls.near(self._core.readout)
        backend, settled = self._stream
        scored = (np.arange(len(x)) + settled >= 0) & (not first)
        seen = self._observe(backend, xs, as_targets(y, xs, False)[0], scored, scored, ends=False)
        for states, targets, _ in seen:
            self._rls.update(states, targets, self.forgetting)
        self._stream = (backend, 0)
        return self if first else self._with_readout(self._rls.readout(self._headroom()))

    def predict(self, X: Any, y: Any = None, *, on: Backend | None = None) -> Any:
        """One row for each step, from reset. `on` is a simulation or a board to use for it.

        An online readout learns from each row of `y` after it has predicted that row.
        """
        xs = self._signals(X)
        ys = None if y is None else as_targets(y, xs, is_sequence_list(X))[0]
        return shaped_like(X, xs, self._like_targets(self.design_.predict(xs, on, ys)))

    def generate(self, X: Any, steps: int, *, on: Backend | None = None) -> Floats:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it."""
        sequences = self._signals(X)
        return self._like_targets(self.design_.generate(sequences, steps, on))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, over the steps of each sequence that follow its washout."""
        xs = self._signals(X)
        ys, _, _ = as_targets(y, xs, is_sequence_list(X))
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
            if self._grows:
                proposer = Proposer(self._arithmetic(), channels, depth, self.fan_in, rng)
                r = growth.grow(proposer, excerpt, neurons, surplus, progress)
            else:
                synapses = self.fan_in - 2 if self.stdp else 1
                r = self._echo_state_network(rng, channels, depth, input_synapses=synapses)
            if rule := self._rule():
                r = adapted(r if own_matrices else contractive(r), rule, excerpt)
            return r, fit_readout(
                batches(Pool(r), lesson, r.nodes), r.first_active, self._ridge(), self._headroom()
            )

        if own_matrices or self.embedding is not None:
            return attempt(self._depth(self.embedding or 0, channels), growth.SURPLUS)
        usual = usual_depth(channels, neurons)
        longer, filter_loss = filter_depth(excerpt, neurons)
        attempts = [attempt(usual, growth.SURPLUS)]
        if longer > usual and attempts[0][1].held_out_loss > filter_loss - np.log(CLEAR_WIN):
            attempts.append(attempt(longer, 0))
        return min(attempts, key=lambda pair: pair[1].held_out_loss)

    def _remember(self, fit: ReadoutFit) -> None:
        """Keep what `partial_fit` carries on from."""
        self.ridge_ = np.array([choice.penalty for choice in fit.choices])
        self._rls, self._stream = Rls(fit.moments, fit.choices), None

    def _check_settings(self) -> None:
        self._arithmetic()
        check_choice("wiring", self.wiring, WIRINGS)
        check_range("noise", self.noise, 0, 1)
        check_range("ridge", self.ridge or 0, 0, 1e6)
        if self.stdp:
            check_range("with STDP, the fan-in", self.fan_in, 3, MAX_FAN_IN)
        usual = ReservoirRegressor()
        changed = [
            n for n in RANDOM_WIRING_SETTINGS if np.any(getattr(self, n) != getattr(usual, n))
        ]
        if changed and self._grows:
            raise InputError(f"{changed[0]} applies only to random wiring: set wiring to 'random'")

    @property
    def _grows(self) -> bool:
        return self.wiring == "grown" and self.W is None and self.W_in is None and not self.stdp

    def _rule(self) -> Stdp | None:
        if isinstance(self.stdp, Stdp) or not self.stdp:
            return self.stdp or None
        return Stdp(**self.stdp) if isinstance(self.stdp, dict) else Stdp()

    def _ridge(self) -> float | None:
        """LMS is stirred up by large weights that cancel, and so are changing synapses."""
        return LEARNING_RIDGE if self.ridge is None and (self.online or self.stdp) else self.ridge

    def _headroom(self) -> int:
        return LMS_HEADROOM if self.online else 0

    def _with_readout(self, readout: Readout) -> Self:
        lms = self._core.lms
        if lms:  # its rate is part of the chip's shape, and means the same only at the same shifts
            readout = rescaled(readout, self._core.readout.shifts)
        self.design_ = self.design_.replace(core=self._core.replace(readout=readout))
        return self

    def _observe(
        self,
        backend: Backend,
        xs: list[Floats],
        ys: list[Floats],
        scored: Any,
        held_out: Any,
        *,
        ends: bool,
    ) -> Iterator[tuple[Ints, Floats, Any]]:
        """Batches of a frozen design's states, with what its readout should make of them."""
        design, core = self.design_, self._core
        rows, marks = design.encode(xs, freeze=Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT)
        if not ends:
            marks[-1] ^= np.uint8(Mark.END_SEQUENCE)
        targets = readout_targets(
            np.concatenate(ys), design.outputs, rows[:, core.target_words :], core.anchors
        )
        return batches(
            backend, Lesson(rows, marks, targets, scored, held_out), core.reservoir.nodes
        )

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
        scored = past_washout(xs, washout)
        x, marks = np.concatenate(xs), sequence_marks(lengths)
        if self.noise:
            x = x + rng.normal(size=x.shape) * [self.noise * 2**15 * c.step for c in scaling.inputs]
        rows, targets = scaling.lesson(x, np.concatenate(ys), marks)
        return Lesson(rows, marks, targets, scored, hold_out(scored)), washout

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
