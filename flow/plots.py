"""Figures."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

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
