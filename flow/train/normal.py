"""Normal data for a detector, and how often it passes the threshold on rows that were kept back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.model import Design
from bitpond.model.base.spec import Floats, signed_range

from .outcome import MANY_SEQUENCES, Split, Trained

SAMPLE_STEP = 2.0**-15


@dataclass(frozen=True)
class NormalSplit(Split):
    """The samples of a 16-bit `recording` are taken as a converter's codes."""

    recording: bool = False

    def again(self, share: float) -> "NormalSplit":
        """Whole sequences are kept back or, of a few, each one's end."""
        if len(xs := self.xs) >= MANY_SEQUENCES:
            cut = len(xs) - max(1, int(share * len(xs)))
            return replace(self, xs=xs[:cut], test_xs=xs[cut:], starts=())
        starts = tuple(max(1, len(x) - max(1, int(share * len(x)))) for x in xs)
        fitted = [x[:start] for x, start in zip(xs, starts, strict=True)]
        return replace(self, xs=fitted, test_xs=xs, starts=starts)

    def _fit(self, estimator: Any, **options: Any) -> Any:
        codes = [x / SAMPLE_STEP for x in self.xs] if self.recording else []
        whole = all((x == x.clip(*signed_range(16)).round()).all() for x in codes)
        if estimator.ranges or not (codes and whole):
            return estimator.fit(self.xs, **options)
        design = estimator.set_params(ranges=signed_range(16)).fit(codes, **options).design_
        inputs = [channel.replace(step=SAMPLE_STEP) for channel in design.inputs]
        estimator.design_ = design.replace(inputs=inputs)
        return estimator

    def scored(self, estimator: Any) -> Trained:
        size = sum(map(len, self.xs))
        return replace(alarms_on(estimator.design_, self.test_xs, self.starts), train_size=size)


def alarms_on(design: Design, xs: list[Floats], starts: tuple[int, ...] = ()) -> Trained:
    """The share of rows above the threshold, from each sequence's start on.

    The result's targets are those rows, and its predictions their scores and alarms.
    """
    firsts = starts or [0] * len(xs)
    counted = [np.arange(len(x)) >= first for x, first in zip(xs, firsts, strict=True)]
    if not any(part.any() for part in counted):
        return Trained(design, "alarm_rate", None, {}, 0, 0)
    rows, answers = (a[np.concatenate(counted)] for a in (np.concatenate(xs), design.predict(xs)))
    rate = float(np.mean(answers[:, 0] > threshold_of(design)))
    return Trained(design, "alarm_rate", rate, {}, 0, len(rows), rows, answers)


def threshold_of(design: Design) -> float:
    """A detector's threshold, in the unit of its scores."""
    core: Any = design.core
    return float(core.alarm.threshold * design.outputs[0].step)
