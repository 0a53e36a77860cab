"""Figures of a design's results, and what all figures share."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from bitpond.model import Classifier, Design, InputError, Mark, Synapse
from bitpond.model.base.files import write_file
from bitpond.model.base.spec import Floats
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.spec import POOLED_BITS, STEP_FEATURE

MAX_TICKS, MAX_POINTS = 32, 2000


def forecast_figure(targets: Floats, predictions: Floats, title: str = "") -> Figure:
    """A target with its forecast, above their difference."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    targets, predictions = np.ravel(targets), np.ravel(predictions)
    above.plot(targets, color="0.75", linewidth=3, label="target")
    above.plot(predictions, color="C0", linewidth=1, label="prediction")
    above.set_title(title, loc="left", parse_math=False)
    above.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    below.plot(predictions - targets, color="C3", linewidth=0.8)
    below.set(xlabel="test row", ylabel="error", xlim=(0, len(targets) - 1))
    return figure


def confusion_figure(labels: ArrayLike, predictions: ArrayLike, unit: str = "sequences") -> Figure:
    """How many sequences of each class were taken for each class."""
    names, indices = np.unique([labels, predictions], return_inverse=True)
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, tuple(indices.reshape(2, -1)), 1)
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(heat_map(axes, counts, names, names, "{:.0f}", cmap="Blues"), label=unit)
    axes.set(xlabel="predicted class", ylabel="true class")
    return figure


def alarm_figure(signals: Floats, names: list[str], answers: Floats, threshold: float) -> Figure:
    """The first signals, above their score, its threshold and the alarms. No extreme is lost."""
    figure = Figure(figsize=(9, 2.5 + 1.5 * len(names)), layout="constrained")
    *above, below = figure.subplots(len(names) + 1, sharex=True)
    starts = np.arange(0, len(answers), -(-len(answers) // MAX_POINTS))
    for axes, name, values in zip(above, names, signals.T, strict=False):
        ends = np.column_stack([f.reduceat(values, starts) for f in (np.minimum, np.maximum)])
        axes.plot(starts.repeat(2), ends.ravel(), color="0.4", linewidth=0.6)
        axes.set_ylabel(name, parse_math=False)
    scores, alarms = np.maximum.reduceat(answers, starts).T
    below.plot(starts, scores, color="C0", linewidth=0.8, label="score")
    below.axhline(threshold, color="0.3", linestyle="--", linewidth=1, label="threshold")
    below.plot(starts[alarms > 0], scores[alarms > 0], "v", color="C3", markersize=5, label="alarm")
    below.set_yscale("symlog", linthresh=threshold or 1)
    below.set(xlabel="row", ylabel="score", ylim=(0, 2 * max(scores.max(), threshold, 1)))
    below.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0)
    return figure


def score_figure(design: Design, sequence: Floats) -> Figure:
    """What each frame of one sequence adds to each class's score, beside the sums."""
    from bitpond.model.core.conditioned import steps_of  # Numba is slow to import

    core, rows, marks = steps_of(design.core, *design.encode(sequence))
    if not isinstance(core, Classifier):
        raise InputError("only a classifier has scores")
    states = core.model().run(rows, marks, states=True).states >> STATE_BITS - POOLED_BITS
    features = np.column_stack([states, np.full(len(rows), STEP_FEATURE)]).astype(float)
    segments = np.concatenate([[0], (marks[:-1] & Mark.END_SEGMENT).cumsum()])
    scores = np.vstack([features[segments == s] @ w.T for s, w in enumerate(core.weights)]).T
    scores = (scores - scores.mean(axis=0)) / (np.ptp(scores, axis=0).max() or 1)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    heat_map(left, scores, range(len(rows)), design.labels, "", cmap="RdBu_r", norm=CenteredNorm())
    left.xaxis.set(major_locator=MaxNLocator(integer=True), major_formatter="{x:.0f}")
    left.tick_params("x", labelrotation=0)
    left.set(xlabel="frame", ylabel="class")
    sums = scores.sum(axis=1)
    right.barh(range(len(sums)), sums, color=np.where(sums == sums.max(), "C3", "0.7"))
    right.set_xlabel("sum")
    return figure


def heat_map(axes: Any, values: Floats, columns: Any, rows: Any, form: str, **style: Any) -> Any:
    """A matrix with its rows and columns named and, if it is small, its values written in."""
    image = axes.imshow(values, aspect="auto", **style)
    for axis, names in [(axes.xaxis, columns), (axes.yaxis, rows)]:
        ticks = range(0, len(names), -(-len(names) // MAX_TICKS))
        axis.set_ticks(ticks, [str(names[n])[:20] for n in ticks], parse_math=False)
    if sum(len(str(name)) + 2 for name in columns) > 50:
        axes.tick_params("x", labelrotation=90)
    if max(values.shape) <= MAX_TICKS // 2:
        for row, column in np.argwhere(np.isfinite(values) & (values != 0)):
            value = values[row, column]
            colour = "white" if np.mean(image.to_rgba(value)[:3]) < 0.5 else "black"
            axes.text(column, row, form.format(value), ha="center", va="center", color=colour)
    return image


def image_of(figure: Figure, form: str = "png") -> bytes:
    """A figure as the bytes of a file."""
    image = io.BytesIO()
    figure.savefig(image, format=form, dpi=110)
    return image.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the path's suffix names."""
    write_file(path, image_of(figure, path.suffix[1:]))


def window_figure(synapse: Synapse) -> Figure:
    """The mean change of weight that a pair of spikes makes, against the time between them."""
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    lags, changes = synapse.window(pairs=20_000)
    axes.bar(lags, changes, color=np.where(changes < 0, "C3", "C0"))
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.set(
        xlabel="steps from the pre spike to the post spike", ylabel="change of weight per pair"
    )
    return figure
