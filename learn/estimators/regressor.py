"""`ReservoirRegressor`: from a time series to a forecasting design."""

from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from bitpond.learn.core.forecaster import fit_forecaster, refit_closed, refit_readout
from bitpond.learn.core.sequence_regressor import fit_sequence_regressor
from bitpond.learn.readout.fit import ReadoutFit
from bitpond.learn.readout.online import Rls, lms_for, rescaled
from bitpond.learn.settings import Progress
from bitpond.learn.stages.conditioning import Intake, declared
from bitpond.learn.stages.scaling import Scaling, choose_scaling, readout_targets
from bitpond.learn.stages.wild_values import held, located, tainted, wild_in_series
from bitpond.learn.training_set import (
    MIN_ROWS,
    TrainingSet,
    batches,
    hold_out,
    past_washout,
    usual_washout,
)
from bitpond.model import (
    Backend,
    Forecaster,
    InputError,
    Mark,
    Readout,
    SequenceRegressor,
    Stdp,
)
from bitpond.model.base.signals import is_complex, is_sequence_list
from bitpond.model.base.spec import Flags, Floats, check_count, check_range
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.design import as_parts, in_pairs

from .base import ReservoirEstimator, one_thread, shaped_like
from .keywords import forecaster_settings, pooled_settings, readout_settings
from .targets import Targets, as_targets, one_each, parts_of

RECENT_ROWS = 20_000


class ReservoirRegressor(RegressorMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns to map a time series to targets, step by step, as an FPGA design.

    `predict` returns exactly what the chip does. docs/python.md lists the settings.
    """

    core_type = Forecaster | SequenceRegressor
    _rls: Rls | None = None
    _stream: Backend | None = None
    _recent: TrainingSet | None = None

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        engine: str = "serial",
        width: int | None = None,
        wiring: str = "grown",
        fan_in: int = 3,
        products: int | None = None,
        embedding: int | None = None,
        washout: int | None = None,
        ridge: float | None = None,
        noise: float = 0.0,
        keep_wild: bool = False,
        ranges: Any = None,
        experts: int = 1,
        slow_features: int | None = None,
        stdp: bool | Stdp | dict[str, Any] = False,
        online: bool = False,
        learning_rate: float = 0.3,
        forgetting: float = 1.0,
        spectral_radius: float = 0.9,
        input_scaling: float = 1.0,
        bias_scaling: float = 0.5,
        leak: float = 1.0,
        activation: str = "tanh",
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
        """Learn from one series, or from lists of sequences that each start from reset.

        Where `y` is a masked array, the rows with a masked target are neither fitted nor judged.
        A list of sequences may instead have one number each.
        """
        if is_sequence_list(X) and one_each(y, X):
            return self._fit_sequences(X, y, progress)
        settings, rng = forecaster_settings(self._keywords()), self._rng()
        training, scaling, targets = self.training_set(X, y, rng)
        if self.online and any(h > 1 for _, h in scaling.leads.values()):
            raise InputError(
                "an online readout needs each target one row later, so a horizon of 0 or 1"
            )
        settings = replace(
            settings, forecasts_inputs=bool(scaling.leads), trending=bool(scaling.differenced)
        )
        trained = fit_forecaster(training, settings, rng, progress)
        fit, form = (
            trained.readout,
            {"flat_targets": targets.flat},
        )
        inputs = in_pairs(scaling.inputs) if is_complex(X) else scaling.inputs
        self.design_ = Intake(tuple(inputs), scaling.ranges).design(
            outputs=in_pairs(scaling.outputs) if targets.complex else scaling.outputs,
            horizon=min((h for _, h in scaling.leads.values()), default=0),
            settings=self._settings(len(scaling.inputs)) | form,
            engine="parallel" if settings.parallel else None,
            core=Forecaster(
                reservoir=trained.reservoir,
                readout=fit.readout,
                word_bits=scaling.word_bits,
                differenced=scaling.differenced,
                anchors=scaling.anchors,
                feedback=scaling.feedback,
                envelopes=trained.envelopes,
                output_feedback=trained.output_feedback,
                gate=fit.gate,
                stdp=settings.stdp,
                lms=lms_for(fit.readout, fit.moments, self.learning_rate) if self.online else None,
            ),
        )
        return self._remember(fit)

    @one_thread
    def refit(self, X: Any, y: Any, *, on: Backend | None = None) -> Self:
        """Fit a new readout, and nothing else, to the states of the model or of a board."""
        settings = readout_settings(self._keywords())
        xs, targets = self._examples(X, y)
        self.washout_ = self.washout_for(xs)
        training = self._encoded(xs, targets, past_washout(xs, self.washout_, targets.missing))
        if self._core.output_feedback:
            self._recent = None
            return self._with_readout(refit_closed(self._core, training, settings))
        fit = refit_readout(self._core, on or self._core.model(), training, settings)
        return self._with_readout(fit.readout)._remember(fit)

    @one_thread
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Update the readout by recursive least squares, with rows that follow the last call's.

        The first call, on an estimator that is not fitted, is `fit`. Each row scales the weight of
        all earlier ones by `forgetting`.
        """
        settings = readout_settings(self._keywords())
        if settings.experts != 1:
            raise InputError("a mixture of readouts cannot learn row by row: use `refit`")
        if is_sequence_list(X):
            raise InputError("partial_fit continues one series, so X cannot be a list of sequences")
        if first := "design_" not in vars(self):
            self.fit(X, y)
        xs, targets = self._examples(X, y)
        scored = ~targets.missing & (not first)
        if self._core.output_feedback:
            return self._follow(self._encoded(xs, targets, ~targets.missing), first)
        if self._stream is None:
            self._stream = self._core.model()
            scored[: min(self.washout_for(xs), len(scored) // 2)] = False
        self._rls = self._rls or Rls.near(self._core.readout)
        training = self._encoded(xs, targets, scored)
        training.marks[-1] ^= np.uint8(Mark.END_SEQUENCE)
        for states, wanted, _ in batches(self._stream, training, self._core.reservoir.nodes):
            self._rls.update(states, wanted, self.forgetting)
        return self if first else self._with_readout(self._rls.readout(settings.headroom))

    def training_set(
        self, X: Any, y: Any, rng: np.random.Generator
    ) -> tuple[TrainingSet, Scaling, Targets]:
        """Training data as `fit` scales it, the scaling, and the targets as they came."""
        check_range("noise", self.noise, 0, 1)
        xs, targets = self._examples(X, y, fitting=True)
        self.washout_ = self.washout_for(xs)
        scored = past_washout(xs, self.washout_, targets.missing)
        ys, names = shaped_like(xs, xs, targets.values), self._input_names(xs[0].shape[1])
        if paired := is_complex(X):
            names = parts_of(names[: len(names) // 2])
        x, marks = np.concatenate(xs), sequence_marks([len(x) for x in xs])
        ranges = declared(self.ranges, names, x)
        scaling = choose_scaling(xs, ys, scored, names, targets.names, paired, ranges)
        if self.noise:
            x = x + rng.normal(size=x.shape) * [self.noise * 2**15 * c.step for c in scaling.inputs]
        rows, wanted = scaling.training_set(x, targets.values, marks)
        training = TrainingSet(
            rows, marks, wanted, scored, hold_out(scored), self.washout_, scaling.pairs
        )
        return training, scaling, targets

    def predict(self, X: Any, y: Any = None, *, on: Backend | None = None) -> Any:
        """One row for each step, from reset. `on` is a simulation or a board to use for it.

        An online readout learns from each row of `y` after it has predicted that row.
        """
        xs, taught = self._signals(X), dict[str, Any]()
        if self._core.ports.per_sequence:
            return self._like_targets(self.design_.predict(xs, on))
        if y is not None:
            targets = as_targets(y, xs, is_sequence_list(X))
            taught["targets"] = targets.values
            if self._core.lms:
                taught["freeze"] = np.roll(targets.missing, 1) * np.uint8(Mark.FREEZE_READOUT)
        return shaped_like(X, xs, self._like_targets(self.design_.predict(xs, on, **taught)))

    def generate(self, X: Any, steps: int, *, ahead: Any = None, on: Backend | None = None) -> Any:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it.

        `ahead` holds, for those rows, the inputs that no output forecasts.
        """
        sequences = self._signals(X)
        return self._like_targets(self.design_.generate(sequences, steps, on, ahead))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, over the steps of each sequence that follow its washout."""
        xs = self._signals(X)
        if self._core.ports.per_sequence:
            return float(r2_score(y, self.predict(X), sample_weight=sample_weight))
        targets = as_targets(y, xs, is_sequence_list(X))
        counted = ~targets.missing & np.concatenate(
            [np.arange(len(x)) >= min(self.washout_for([x]), len(x) // 2) for x in xs]
        )
        weights = None if sample_weight is None else np.asarray(sample_weight)[counted]
        predicted = as_parts(self.design_.predict(xs), self.design_.outputs)[counted]
        return float(r2_score(targets.values[counted], predicted, sample_weight=weights))

    def washout_for(self, xs: list[Floats]) -> int:
        """How many of each sequence's first rows are left out."""
        if self.washout is None:
            return usual_washout(xs)
        check_count("washout", self.washout, 0, 2**62)
        return int(self.washout)

    @property
    def ridge_(self) -> Floats:
        """Each output's ridge penalty."""
        check_is_fitted(self)
        if "penalties" not in self.design_.settings:
            raise AttributeError("this design's file does not record its ridge_: `refit` sets it")
        return np.array(self.design_.settings["penalties"])

    def _fit_sequences(self, X: Any, y: Any, progress: Progress) -> Self:
        settings, xs = pooled_settings(self._keywords(), segments=1), self._signals(X, fitting=True)
        values, missing, names, flat, _ = as_targets(y, [np.empty((len(xs), 1))], listed=False)
        if (count := int((~missing).sum())) < MIN_ROWS:
            raise InputError(f"too little data: {count} sequence(s) have a number to learn")
        intake, rows = self._words(xs)
        core, outputs = fit_sequence_regressor(
            list(compress(rows, ~missing)), values[~missing], names, settings, self._rng(), progress
        )
        notes = self._settings(len(intake.channels)) | {"flat_targets": flat}
        self.design_ = intake.design(outputs=outputs, settings=notes, core=core)
        return self

    def _examples(self, X: Any, y: Any, *, fitting: bool = False) -> tuple[list[Floats], Targets]:
        """Inputs and targets to learn from. The rows that a wild value spoils count as missing."""
        xs = self._signals(X, fitting=fitting)
        if not fitting and self._core.ports.per_sequence:
            raise InputError(
                "a design that gives a number for each sequence can only be fitted anew"
            )
        targets = as_targets(y, xs, is_sequence_list(X))
        if self.keep_wild:
            self._note_wild([])
            return xs, targets
        x, values, lengths = np.concatenate(xs), targets.values, [len(x) for x in xs]
        wild_x, wild_y = wild_in_series(x, values)
        given = wild_y & ~targets.missing[:, None]
        self._note_wild(located("X", x, wild_x, lengths) + located("y", values, given, lengths))
        missing = targets.missing | tainted(wild_x, wild_y)
        tame = targets._replace(values=held(values, wild_y), missing=missing)
        return shaped_like(xs, xs, held(x, wild_x)), tame

    def _encoded(self, xs: list[Floats], targets: Targets, scored: Flags) -> TrainingSet:
        """The rows of the fitted design, frozen, with what its readout should make of them."""
        design, core = self.design_, self._core
        rows, marks = design.encode(xs, freeze=Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT)
        words = core.words_of(rows)[:, core.target_words :]
        wanted = readout_targets(targets.values, design.outputs, words, core.anchors)
        return TrainingSet(rows, marks, wanted, scored, hold_out(scored))

    def _follow(self, new: TrainingSet, first: bool) -> Self:
        """`partial_fit` where the output is fed back: refit on the rows that are remembered."""
        new.marks[-1] ^= np.uint8(Mark.END_SEQUENCE)
        kept = min(RECENT_ROWS, int(2 / max(1 - self.forgetting, 1e-9)))
        least = 5 * self._core.reservoir.nodes
        parts = [self._recent, new] if self._recent else [new]
        rows, marks, targets, known = (
            np.concatenate([getattr(part, name) for part in parts])[-max(kept, 2 * least) :]
            for name in ("rows", "marks", "targets", "scored")
        )
        self._recent = TrainingSet(rows, marks, targets, known, known)
        scored = known & (np.arange(len(rows)) >= self.washout_for([rows]))
        if first or scored.sum() < least:
            return self
        training = TrainingSet(rows, marks, targets, scored, np.zeros_like(scored))
        settings = readout_settings(self._keywords())
        return self._with_readout(refit_closed(self._core, training, settings))

    def _remember(self, fit: ReadoutFit) -> Self:
        """Record the penalties, and keep what `partial_fit` carries on from."""
        penalties = {"penalties": [float(choice.penalty) for choice in fit.choices]}
        self.design_ = self.design_.replace(settings=self.design_.settings | penalties)
        self._rls, self._stream, self._recent = Rls(fit.moments, fit.choices), None, None
        return self

    def _with_readout(self, readout: Readout) -> Self:
        # The rate of LMS is part of the chip's shape, and means the same only at the same shifts.
        if self._core.lms:
            readout = rescaled(readout, self._core.readout.shifts)
        self.design_ = self.design_.replace(core=self._core.replace(readout=readout))
        return self

    def _like_targets(self, outputs: Floats) -> Floats:
        return outputs[:, 0] if self.design_.settings.get("flat_targets") else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
