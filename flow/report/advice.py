"""What a report's figures suggest, in plain words."""

from collections.abc import Iterator

import numpy as np

from bitpond.boards.estimate import Estimate
from bitpond.flow.train.outcome import Trained
from bitpond.learn.diagnostics.diagnosis import Diagnosis
from bitpond.model import Design

WASTED_SHARE = 0.1
LOW_RANK_SHARE = 0.1
LARGE_WEIGHT = 30
WIDE_SPREAD = 1e4
WORTH_A_CHANGE = 1.5


def advice(design: Design, trained: Trained | None, found: Diagnosis, cost: Estimate) -> list[str]:
    """The most pressing first."""
    lines = [*_on_scores(trained), *_on_states(found), *_on_readout(design, found)]
    if trained and trained.alarms():  # its neurons are not drawn to be varied
        lines = list(_on_alarms(trained))
    if not cost.fits:
        lines.append("The design is unlikely to fit the board: train it with fewer --neurons.")
    return lines or ["None of these checks found a fault."]


def _on_scores(trained: Trained | None) -> Iterator[str]:
    if trained and not trained.beats_baselines:
        yield (
            "The design does no better than a trivial method here. If more rows or other inputs "
            "do not change that, use the trivial method: it is far cheaper."
        )


def _on_alarms(trained: Trained) -> Iterator[str]:
    if (trained.score or 0) > 2 * (trained.alarms()["false_alarm_rate"] or 0):
        yield (
            "More rows are above the threshold than the stated false-alarm rate allows. If these "
            "rows are normal, train on data that hold their conditions too."
        )


def _on_states(found: Diagnosis) -> Iterator[str]:
    echo, rich = found.echo, found.richness
    if not echo.converges:
        yield (
            f"The reservoir does not forget its initial state: runs stay {echo.lasting_gap:.0f} "
            "counts apart on the same input, so its outputs depend on history that a readout "
            "cannot know. Lower --spectral-radius, or --beta for a delay loop."
        )
    elif (echo.spectral_radius or 0) > 1:
        yield (
            f"The spectral radius is {echo.spectral_radius:.2f}. This input and the biases keep "
            "the reservoir stable, but a much weaker one might not."
        )
    if len(rich.saturated) > WASTED_SHARE * rich.neurons:
        yield (
            f"{len(rich.saturated)} of {rich.neurons} neurons are saturated. Lower "
            "--input-scaling or --spectral-radius, or try --intrinsic-plasticity."
        )
    if len(rich.dead) > WASTED_SHARE * rich.neurons:
        yield (
            f"{len(rich.dead)} of {rich.neurons} neurons never move. Raise --input-scaling or "
            "--length, and check that no outlier sets the input's range."
        )
    if rich.effective_rank < LOW_RANK_SHARE * rich.neurons:
        yield (
            f"The {rich.neurons} neurons vary in only about {rich.effective_rank:.0f} directions. "
            "Fewer may do nearly as well, which `bitpond tune` can tell."
        )


def _on_readout(design: Design, found: Diagnosis) -> Iterator[str]:
    spread, trade = found.richness.eigenvalue_spread, found.trade_off
    if design.core.target_words and spread > WIDE_SPREAD:
        yield (
            f"With an eigenvalue spread of {spread:.0e}, LMS learns the weak directions very "
            "slowly. After a lasting change, `bitpond retrain` does better."
        )
    if found.weights and found.weights.largest > LARGE_WEIGHT:
        yield (
            f"Readout weights reach {found.weights.largest:.0f} and mostly cancel, so input that "
            "is noisier than the training data will do harm. A little --noise or a larger "
            "--ridge shrinks them, at the cost that the trade-off plot shows."
        )
    if trade and np.isfinite(trade.rounded_errors).all():
        clean, least = trade.rounded_errors[0].min(), trade.rounded_errors.min()
        if clean > WORTH_A_CHANGE * least:
            noise = trade.noises[int(trade.rounded_errors.min(axis=1).argmin())]
            yield f"With --noise {noise:g}, the held-out error was {clean / least:.1f} times lower."
        if least > WORTH_A_CHANGE * trade.real_errors.min():
            yield (
                f"Rounding to 16 bits multiplies the error by {least / trade.real_errors.min():.1f}"
                ": the design is near the precision of its words."
            )
