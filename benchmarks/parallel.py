"""Trains, verifies and builds the parallel engine's designs. Minutes for each, or far more."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import BUILDS, FITTED, SEEDS, WASHOUT, data_folder, header, row, task, unseen_error

from bitpond.flow.build import build
from bitpond.flow.verify import verify
from bitpond.learn import ReservoirRegressor
from bitpond.model import Design

Trained = tuple[Design, float]


def mackey_glass(data: Path, seed: int, **settings: Any) -> Trained:
    """A design for 20 steps ahead, and its NMSE."""
    x, y = task("MG +20", seed)
    model = ReservoirRegressor(washout=WASHOUT, random_state=seed, **settings)
    return model.fit(x[:FITTED], y[:FITTED]).design_, unseen_error(model.predict(x), y)


def amplifier(data: Path, seed: int, **settings: Any) -> Trained:
    """A model of the power amplifier, and its NMSE in decibels."""
    with np.load(data / "amplifier/APA_200MHz.npz") as arrays:
        signals = {name: arrays[name] @ [1, 1j] for name in arrays if name.endswith("put")}
    model = ReservoirRegressor(random_state=seed, **settings)
    model.fit(signals["train_input"], signals["train_output"])
    wanted = signals["test_output"]
    errors = model.predict(signals["test_input"]) - wanted
    powers = [np.mean(np.abs(signal[100:]) ** 2) for signal in (errors, wanted)]
    return model.design_, float(10 * np.log10(powers[0] / powers[1]))


class Target(NamedTuple):
    """What to train, and how to build it."""

    title: str
    train: Callable[..., Trained]
    settings: dict[str, Any]
    board: str
    mhz: float
    options: dict[str, int]


FIXED, STREAMS = ({"kind": kind, "engine": "parallel"} for kind in ("fixed", "stochastic"))
TARGETS = [
    Target("Fixed point, small", mackey_glass, FIXED | {"n_neurons": 20}, "icebreaker", 48, {}),
    Target(
        "Stochastic", mackey_glass, STREAMS | {"n_neurons": 16, "length": 128}, "ulx3s-85f", 102, {}
    ),
    Target(
        "Fixed point",
        mackey_glass,
        FIXED | {"n_neurons": 64},
        "ulx3s-85f",
        102,
        {"samples_per_clock": 3},
    ),
    Target("Amplifier", amplifier, FIXED | {"n_neurons": 64}, "ulx3s-85f", 102, {}),
]


def main() -> None:
    data = data_folder(__doc__)
    sizes, speeds = ["Cells", "RAMs", "DSPs"], ["MHz", "Fmax", "M samples/s", "Latency, ns"]
    header(["Design", "Board", "Error", "Median of seeds", *sizes, *speeds, "`verify`, s"])
    for number, (title, train, settings, board, mhz, options) in enumerate(TARGETS):
        designs, errors = zip(*(train(data, seed, **settings) for seed in SEEDS), strict=True)
        start = time.process_time()
        if mismatch := verify(designs[0], samples=5000, engine="parallel", **options).first:
            raise SystemExit(f"{title}: {mismatch}")
        seconds, folder = time.process_time() - start, BUILDS / f"parallel-{number}"
        built = build(designs[0], board, folder, clock_mhz=mhz, engine="parallel", **options)
        row(
            title,
            board,
            *(f"{error:.3g}" for error in (errors[0], np.median(errors))),
            *(f"{n:,}" for n in (built.logic_cells, built.block_rams, built.dsps)),
            *(
                f"{n:.4g}"
                for n in (built.clock_mhz, built.fmax_mhz, built.samples_per_second / 1e6)
            ),
            f"{1000 * built.latency_cycles / built.clock_mhz:.0f}",
            f"{seconds:.0f}",
        )


if __name__ == "__main__":
    main()
