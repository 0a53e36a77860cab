"""Draws test error against stream length into docs/stream-length.png."""

from pathlib import Path

import numpy as np
from common import FITTED, TASKS, data_folder, header, row, task, unseen_error
from matplotlib.figure import Figure

from bitpond.flow.plots import save_figure
from bitpond.learn import ReservoirRegressor

LENGTHS = (16, 64, 256, 1024, 4096)
SEEDS = range(3)


def main() -> None:
    data, figure = data_folder(__doc__), Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    header(["Test NMSE by L", *map(str, LENGTHS)])
    for name in TASKS:
        errors = np.zeros((len(SEEDS), len(LENGTHS)))
        for seed, column in np.ndindex(errors.shape):
            x, y = task(name, seed, data)
            estimator = ReservoirRegressor(length=LENGTHS[column], random_state=seed)
            errors[seed, column] = unseen_error(estimator.fit(x[:FITTED], y[:FITTED]).predict(x), y)
        row(name, *np.median(errors, axis=0).tolist())
        axes.loglog(LENGTHS, np.median(errors, axis=0), marker="o", label=name)
    axes.set_xticks(LENGTHS, map(str, LENGTHS))
    axes.set_xticks([], minor=True)
    axes.set(xlabel="stream length L", ylabel="test NMSE, median of 3 seeds")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    save_figure(figure, Path(__file__).parent.parent / "docs/stream-length.png")


if __name__ == "__main__":
    main()
