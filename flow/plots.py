"""Figures."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bitpond.model import Synapse
from bitpond.model.files import write_file
from bitpond.model.spec import Floats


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


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the path's suffix names."""
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:], dpi=110)
    write_file(path, image.getvalue())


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
