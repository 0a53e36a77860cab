"""Giving a fitted forecaster a new readout, at once or row by row."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from bitpond.learn.readout.fit import ReadoutFit, fit_readout
from bitpond.learn.readout.mixture import fit_mixture
from bitpond.learn.readout.online import LMS_HEADROOM, Rls, rescaled
from bitpond.learn.readout.slow import slow_readout
from bitpond.learn.stages.scaling import readout_targets
from bitpond.learn.training_set import TrainingSet, batches, hold_out, past_washout, usual_washout
from bitpond.model import Backend, InputError, Mark, Readout
from bitpond.model.base.signals import is_sequence_list
from bitpond.model.base.spec import Floats, Ints

from .base import check_count, one_thread
from .construction import Constructing
from .targets import as_targets

LEARNING_RIDGE = 1e-4


class Refittable(Constructing):
    """The part of `ReservoirRegressor` that leaves the reservoir alone."""

    _stream: Any = None

    @one_thread
    def refit(self, X: Any, y: Any, *, on: Backend | None = None) -> Self:
        """Fit a new readout, and nothing else, to the states of the model or of a board."""
        xs, core = self._signals(X), self._core
        ys = as_targets(y, xs, is_sequence_list(X))[0]
        self.washout_, backend = self.washout_for(xs), on or core.model()
        scored = past_washout(xs, self.washout_)

        def seen() -> Iterator[tuple[Ints, Floats, Any]]:
            backend.reset()
            return self._observe(backend, xs, ys, scored, hold_out(scored), ends=True)

        fit = fit_readout(seen(), core.reservoir.linear_nodes, self._ridge(), self._headroom())
        if self.slow_features:
            fit = slow_readout(seen(), fit, self.slow_features, self._headroom())
        if core.gate.nodes:
            fit = fit_mixture(seen(), core.gate, fit)
        self._remember(fit)
        return self._with_readout(fit.readout)

    @one_thread
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Update the readout by recursive least squares, with rows that follow the last call's.

        The first call, on an estimator that is not fitted, is `fit`. Each row scales the weight of
        all earlier ones by `forgetting`.
        """
        if self.experts != 1:
            raise InputError("a mixture of readouts cannot learn row by row: use `refit`")
        first = not hasattr(self, "design_")
        if first:
            self.fit(X, y)
        if is_sequence_list(X):
            raise InputError("partial_fit continues one series, so X cannot be a list of sequences")
        (x,) = xs = self._signals(X)
        if self._stream is None:
            self._stream = (self._core.model(), -min(self.washout_for(xs), len(x) // 2))
        if not hasattr(self, "_rls"):
            self._rls = Rls.near(self._core.readout)
        backend, settled = self._stream
        scored = (np.arange(len(x)) + settled >= 0) & (not first)
        seen = self._observe(backend, xs, as_targets(y, xs, False)[0], scored, scored, ends=False)
        for states, targets, _ in seen:
            self._rls.update(states, targets, self.forgetting)
        self._stream = (backend, 0)
        return self if first else self._with_readout(self._rls.readout(self._headroom()))

    def _remember(self, fit: ReadoutFit) -> None:
        """Keep what `partial_fit` carries on from."""
        self.ridge_ = np.array([choice.penalty for choice in fit.choices])
        self._rls, self._stream = Rls(fit.moments, fit.choices), None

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
            backend, TrainingSet(rows, marks, targets, scored, held_out), core.reservoir.nodes
        )

    def washout_for(self, xs: list[Floats]) -> int:
        """How many of each sequence's first rows are left out."""
        if self.washout is None:
            return usual_washout(xs)
        check_count("washout", self.washout, 0, 2**62)
        return self.washout
