"""`ReservoirDetector`: from normal data alone to a design that raises an alarm."""

import warnings
from math import ceil
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from bitpond.learn.novelty.detector import THRESHOLD, Normal, fit_detector
from bitpond.learn.settings import Progress
from bitpond.learn.stages.conditioning import oversampling
from bitpond.model import Backend, Channel, Detector, InputError
from bitpond.model.base.signals import is_complex
from bitpond.model.base.spec import check_choice, check_count, check_range
from bitpond.model.novelty.spec import MAX_STEPS

from .base import ReservoirEstimator, one_thread, shaped_like

HEADROOM = 3
"""Inputs that are not codes are scaled so that their words can show what lies far outside."""
MAX_INPUTS = 24
USUAL_NEURONS, NEURONS_EACH, MOST_NEURONS = 120, 16, 400
FEWEST_STEPS, AMPLE_STEPS = 8, 2000


class ReservoirDetector(OutlierMixin, ReservoirEstimator):  # type: ignore[misc]
    """Learns what a signal is normally like, as an FPGA design with a score and an alarm.

    As in scikit-learn, `predict` gives -1 for a strange row and 1 for a normal one, and the
    estimator's scores are lower for stranger rows. docs/detection.md lists the settings.
    """

    core_type = Detector
    offset_: float

    def __init__(
        self,
        kind: str = "fixed",
        n_neurons: int | None = None,
        *,
        false_alarm_rate: float = 1e-5,
        hold_off: int = 200,
        ranges: Any = None,
        decimate: int | None = None,
        keep_wild: bool = False,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @one_thread
    def fit(self, X: Any, y: Any = None, *, progress: Progress = lambda share: None) -> Self:
        """Learn from a normal series, or a list of them that each start from reset."""
        check_choice("a detector's kind", self.kind, ["fixed"])
        check_range("the false-alarm rate", self.false_alarm_rate, 1e-12, 0.5)
        check_count("the hold-off", self.hold_off, 0, MAX_STEPS)
        if is_complex(X):
            raise InputError("Complex data not supported: give I and Q as two real columns")
        rng, xs = self._rng(), self._signals(X, fitting=True)
        lengths, inputs = [len(x) for x in xs], xs[0].shape[1]
        check_range("a detector's number of inputs", inputs, 1, MAX_INPUTS)
        neurons = self.n_neurons
        neurons = max(USUAL_NEURONS, NEURONS_EACH * inputs) if neurons is None else neurons
        check_count(
            f"with {inputs} input(s), n_neurons", neurons, NEURONS_EACH * inputs, MOST_NEURONS
        )

        intake, x = self._intake(xs, headroom=HEADROOM)
        factor = self.decimate
        if factor is None:
            factor = oversampling(max(shaped_like(xs, xs, x), key=len))
        intake = intake.limited(x).decimated(factor)
        rows, marks = intake.steps(x, lengths)
        self._check_amount(len(x), int(np.median(lengths)), factor)
        normal = Normal(rows, marks, factor)
        core = fit_detector(normal, neurons, self.false_alarm_rate, rng, progress)
        self.design_, self.offset_ = (
            intake.design(
                core.replace(alarm=core.alarm.replace(hold_off=ceil(self.hold_off / factor))),
                outputs=[
                    Channel(name="score", offset=0, step=1 / THRESHOLD),
                    Channel(name="alarm", offset=0, step=1),
                ],
                settings=self._settings(inputs),
            ),
            -1.0,
        )
        return self

    def detect(self, X: Any, *, on: Backend | None = None) -> Any:
        """The chip's two columns: a score that is above 1 where a row is strange, and the alarm."""
        xs = self._signals(X)
        return shaped_like(X, xs, self.design_.predict(xs, on))

    def score_samples(self, X: Any, *, on: Backend | None = None) -> Any:
        """The opposite of the chip's score."""
        xs = self._signals(X)
        return shaped_like(X, xs, -self.design_.predict(xs, on)[:, 0])

    def decision_function(self, X: Any, *, on: Backend | None = None) -> Any:
        """The same less `offset_`, so negative where a row is strange."""
        xs = self._signals(X)
        return shaped_like(X, xs, -self.design_.predict(xs, on)[:, 0] - self.offset_)

    def predict(self, X: Any, *, on: Backend | None = None) -> Any:
        """-1 for each row whose score is above the threshold, hold-off or not, and else 1."""
        xs = self._signals(X)
        strange = self.design_.predict(xs, on)[:, 0] > -self.offset_
        return shaped_like(X, xs, np.where(strange, -1, 1))

    @classmethod
    def from_design(cls, design: Any) -> Self:
        estimator = super().from_design(design)
        estimator.offset_ = -design.core.alarm.threshold * design.outputs[0].step
        return estimator

    def _check_amount(self, rows: int, length: int, factor: int) -> None:
        if length < FEWEST_STEPS * factor:
            raise InputError(
                f"too little data: a series has {length} sample(s), and a detector needs at least "
                f"{FEWEST_STEPS * factor}. X is read as (steps, channels)"
            )
        if rows < AMPLE_STEPS * factor:
            warnings.warn(
                f"{rows:,} normal rows say little of rare ones: with fewer than "
                f"{AMPLE_STEPS * factor:,}, the false-alarm rate is a guess",
                stacklevel=4,
            )
