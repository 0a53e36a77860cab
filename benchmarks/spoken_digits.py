"""Spoken digits: accuracy, training time, and the error against the loop's constants."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from common import DOCS, data_folder, header, row, spoken_digits
from matplotlib.figure import Figure

from bitpond.flow.plots import save_figure, score_figure
from bitpond.flow.train import train
from bitpond.flow.train.scoring import split
from bitpond.host.dataset import Dataset
from bitpond.learn import ReservoirClassifier

CANDIDATES: dict[str, dict[str, Any]] = {
    "Delay, 200 nodes": {"kind": "delay"},
    "Delay, 371 nodes": {"kind": "delay", "n_neurons": 371},
    "Delay, 2,000 nodes": {"kind": "delay", "n_neurons": 2000},
    "Stochastic, 200 neurons": {},
    "Fixed point, 1,000 random neurons": {"kind": "fixed", "wiring": "random", "n_neurons": 1000},
    "Fixed point, 2,000 random neurons": {"kind": "fixed", "wiring": "random", "n_neurons": 2000},
}
PLAIN = {"kind": "delay", "n_neurons": 371, "segments": 1, "input_scaling": 0.3, "bias_scaling": 0}
SWEEPS = {
    "beta": [0.05, 0.3, 0.5, 0.65, 0.9, 1.2, 1.5],
    "phi0": [0, np.pi / 10, np.pi / 6, np.pi / 4, np.pi / 3, 2 * np.pi / 5, np.pi / 2],
    "epsilon": [-1e-3, -3e-4, -1e-4, 0, 1e-4, 3e-4, 1e-3],
}


def fields(data: Dataset, index: int) -> np.ndarray:
    """One part of each file's name: digit, speaker or take."""
    return np.array([Path(file).stem.split("_")[index] for file in data.files])


def accuracies(training: Dataset, test: Dataset, reading: float) -> None:
    """Each candidate's own validation error, which alone picks the best, and its test score."""
    header(["Design", "Segments", "Validation errors", "Test", "No reservoir", "Seconds"])
    parts = split(training, test, 0, 0)
    for title, settings in CANDIDATES.items():
        start = time.perf_counter()
        estimator = ReservoirClassifier(**settings).fit(parts.xs, parts.ys)
        seconds, scored = time.perf_counter() - start + reading, parts.scored(estimator)
        scores = (f"{score:.1%}" for score in (scored.score, scored.baselines["no_reservoir"]))
        segments, error = estimator.design_.core.segments, estimator.validation_error_
        row(title, segments, f"{error:.2%}", *scores, f"{seconds:.0f}")
        if title == "Delay, 371 nodes":
            word = test.inputs[list(fields(test, 0)).index("7")]
            save_figure(score_figure(estimator.design_, word), DOCS / "word-scores.png")


def unseen_speakers(data: Dataset) -> None:
    """Leave each speaker out in turn."""
    speakers, scores = fields(data, 1), []
    for name in np.unique(speakers):
        rest, unseen = data.where(speakers != name), data.where(speakers == name)
        trained = train(rest, test=unseen, **CANDIDATES["Delay, 371 nodes"])
        scores.append([trained.score, trained.baselines["no_reservoir"]])
    header(["Speaker left out", "Mean", "Worst", "Best"])
    for title, each in zip(["Delay, 371 nodes", "No reservoir"], np.transpose(scores), strict=True):
        row(title, *(f"{score:.1%}" for score in (each.mean(), each.min(), each.max())))


def sweeps(training: Dataset) -> None:
    """The error on takes 5 to 14 after training on the later ones, as the mean of 3 seeds."""
    takes = fields(training, 2).astype(int)
    rest, judged = training.where(takes >= 15), training.where(takes < 15)
    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, (name, values) in zip(
        figure.subplots(1, 3, sharey=True), SWEEPS.items(), strict=True
    ):
        runs = [
            [train(rest, test=judged, random_state=seed, **PLAIN, **{name: v}) for seed in range(3)]
            for v in values
        ]
        errors = 100 - 100 * np.array([[run.score for run in seeds] for seeds in runs])
        header([name, *(f"{value:.2g}" for value in values)])
        row("Word errors, %", *errors.mean(axis=1))
        places = [f"{value * 1e4:g}" for value in values] if name == "epsilon" else values
        axes.fill_between(places, errors.min(axis=1), errors.max(axis=1), alpha=0.25)
        axes.plot(places, errors.mean(axis=1), "o-", label="delay loop")
        plain = 100 - 100 * runs[0][0].baselines["no_reservoir"]
        axes.axhline(plain, color="0.4", linestyle="--", label="no reservoir")
        axes.set(xlabel=name + " x 10,000" * (name == "epsilon"), yscale="log")
    figure.axes[0].set_ylabel("word errors, %")
    figure.axes[0].set_yticks([1, 2, 5, 10, 20], labels=["1", "2", "5", "10", "20"])
    figure.axes[-1].legend(frameon=False)
    save_figure(figure, DOCS / "word-errors.png")


def main() -> None:
    folder, start = data_folder(__doc__), time.perf_counter()
    data, training, test = spoken_digits(folder)
    accuracies(training, test, time.perf_counter() - start)
    unseen_speakers(data)
    sweeps(training)


if __name__ == "__main__":
    main()
