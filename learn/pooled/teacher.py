"""Ridge regression on thousands of candidates at once: the answers that a few must imitate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv

from bitpond.model.base.spec import Floats

from .examples import Examples

PENALTIES = (0.01, 0.04, 0.15, 0.6, 2.5)
COPY_WEIGHTS = (0.15, 1e-3)
"""A copy may or may not still deserve its original's targets."""


@dataclass(frozen=True)
class Teacher:
    """Its `answers` for each example and copy, and for each example with its group `held_out`.

    `loss` is the mean squared error of those.
    """

    answers: Floats
    held_out: Floats
    loss: float


def fit_teacher(features: Floats, examples: Examples, originals: int) -> Teacher:
    """The best fit on held-out groups, to standardised [feature, example]. Copies come last."""
    kernel = (features.T @ features).astype(float) / len(features) + 1
    targets, is_copy = examples.targets, np.arange(len(examples)) >= originals
    groups = [np.flatnonzero(examples.groups == group) for group in np.unique(examples.groups)]

    def fit(penalty: float, copy_weight: float) -> Teacher:
        slack = penalty / (examples.weights * np.where(is_copy, copy_weight, 1))
        inverse = inv(kernel + np.diag(slack), overwrite_a=True, check_finite=False, assume_a="pos")
        duals, misses = inverse @ targets, np.zeros(targets.shape)
        for group in groups:
            misses[group] = np.linalg.solve(inverse[np.ix_(group, group)], duals[group])
        loss = np.average((misses[~is_copy] ** 2).sum(axis=1), weights=examples.weights[~is_copy])
        return Teacher(targets - slack[:, None] * duals, (targets - misses)[~is_copy], float(loss))

    fits = [_descended(fit, weight) for weight in COPY_WEIGHTS[: 1 + is_copy.any()]]
    return min(fits, key=lambda teacher: teacher.loss)


def _descended(fit: Callable[[float, float], Teacher], weight: float) -> Teacher:
    """The best of the penalties, found by walking downhill from the middle."""
    middle = len(PENALTIES) // 2
    best = start = fit(PENALTIES[middle], weight)
    for side in (PENALTIES[:middle][::-1], PENALTIES[middle + 1 :]):
        for penalty in side if best is start else ():
            if (trial := fit(penalty, weight)).loss >= best.loss:
                break
            best = trial
    return best
