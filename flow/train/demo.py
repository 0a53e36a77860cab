"""The demo's first step: a Mackey-Glass forecaster and its plot."""

from pathlib import Path

from bitpond.flow.plots import forecast_figure, save_figure
from bitpond.flow.progress import Progress, silent
from bitpond.host.dataset import Dataset
from bitpond.host.results import to_csv
from bitpond.learn import mackey_glass
from bitpond.model import Roles
from bitpond.model.base.files import check_design_file, write_file

from .outcome import Trained
from .training import train

HORIZON = 20
MODEL_FILE, PLOT_FILE = "model.json", "forecast.png"


def train_demo(folder: Path, horizon: int = HORIZON, progress: Progress = silent) -> Trained:
    """Write the series, the design and the plot of its forecast into a folder."""
    check_design_file(folder / MODEL_FILE)
    series = mackey_glass()[:, None]
    roles = Roles(columns=["x"], named=True)
    data = Dataset(["x"], [series], target_names=["x"], targets=[series], roles=roles)
    trained = train(data, horizon=horizon, progress=progress)
    title = f"Mackey-Glass, {horizon} steps ahead: test NMSE {trained.score:.1e}"
    figure = forecast_figure(trained.test_targets, trained.test_predictions, title)
    write_file(folder / "mackey_glass.csv", to_csv(["x"], series))
    trained.design.save(folder / MODEL_FILE)
    save_figure(figure, folder / PLOT_FILE)
    return trained
