"""Test accuracy on sets of the UCR and UEA archives with their own splits, beside MiniRocket."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from common import data_folder, header, row

from bitpond.host.data import read_dataset
from bitpond.learn import ReservoirClassifier

UCR = ("ACSF1", "Chinatown", "CricketX", "ECG200", "ECG5000", "Earthquakes", "FordA")
UCR += ("ItalyPowerDemand", "Trace")
UEA = {
    "Japanese Vowels": "japanese_vowels/JapaneseVowels",
    "BasicMotions": "basic_motions/BasicMotions",
}
METHODS: dict[str, Callable[..., Any]] = {
    "Fixed point": partial(ReservoirClassifier, "fixed"),
    "Stochastic": ReservoirClassifier,
    "MiniRocket": MiniRocketClassifier,
    "MiniRocket, 252": partial(MiniRocketClassifier, n_kernels=252),
}
SEEDS = range(3)
SHORTEST = 9
"""MiniRocket takes sequences of one length, and at least this."""


def parts(folder: Path, name: str) -> list[tuple[list[Any], Any]]:
    """The training sequences with their labels, and the test ones."""
    if name in UEA:
        sets = (read_dataset(folder / f"{UEA[name]}_{part}.ts") for part in ("TRAIN", "TEST"))
        return [(data.inputs, np.array(data.labels)) for data in sets]
    arrays = np.load(folder / f"ucr/{name}.npz")
    return [(list(arrays[f"X_{p}"][:, :, None]), arrays[f"y_{p}"]) for p in ("train", "test")]


def trial(estimator: Any, sets: list[tuple[list[Any], Any]]) -> tuple[float, float, float]:
    """The test accuracy in percent, the seconds of training, and the bytes of class weights."""
    own = isinstance(estimator, ReservoirClassifier)
    if not own:
        length = max(SHORTEST, *(len(x) for xs, _ in sets for x in xs))
        pad = partial(np.pad, mode="edge")
        sets = [
            (np.array([pad(x, ((0, length - len(x)), (0, 0))).T for x in xs]), y) for xs, y in sets
        ]
    start = time.process_time()
    estimator.fit(*sets[0])
    seconds = time.process_time() - start
    if own:
        core = estimator.design_.core
        size = core.weights.size * core.weight_bits / 8
    else:
        size = 4 * estimator.pipeline_[-1].coef_.size
    return 100 * estimator.score(*sets[1]), seconds, size


def main() -> None:
    folder = data_folder(__doc__)
    for make in METHODS.values():  # so that no compiling is timed
        trial(make(), parts(folder, "Chinatown"))
    header(["Data", *METHODS, "Commonest class"])
    found = []
    for name in (*UCR, *UEA):
        sets = (_, labels), (_, truth) = parts(folder, name)
        runs = [[trial(make(random_state=s), sets) for s in SEEDS] for make in METHODS.values()]
        found.append(np.median(runs, axis=1))
        names, counts = np.unique(labels, return_counts=True)
        majority = 100 * np.mean(truth == names[counts.argmax()])
        row(name, *(f"{score:.1f}" for score in (*found[-1][:, 0], majority)))
    accuracy, seconds, size = np.mean(found[: len(UCR)], axis=0).T
    row("UCR: mean accuracy", *(f"{value:.1f}" for value in accuracy), "")
    row("UCR: mean seconds to train", *(f"{value:.1f}" for value in seconds), "")
    row("UCR: mean bytes of class weights", *(f"{value:,.0f}" for value in size), "")


if __name__ == "__main__":
    main()
