"""Test NMSE on the standard tasks, beside the baselines and a tuned ReservoirPy."""

import time
from itertools import product
from typing import Any

import numpy as np
from common import (
    FITTED,
    TASKS,
    data_and_seeds,
    header,
    linear_error,
    row,
    task,
    tuned_error,
    unseen_error,
)
from reservoirpy.nodes import Reservoir
from threadpoolctl import threadpool_limits

from bitpond.learn import ReservoirRegressor
from bitpond.model.base.spec import Floats

DESIGNS: dict[str, dict[str, Any]] = {
    "Stochastic, L=256": {},
    "Fixed point, 16 bits": {"kind": "fixed"},
    "Fixed point, 64 neurons": {"kind": "fixed", "n_neurons": 64},
    "Stochastic, random wiring": {"wiring": "random"},
    "Delay loop, 12 bits": {"kind": "delay"},
}
PEER_GRID = list(product([0.5, 0.9, 1.25], [0.1, 0.3, 1.0, 3.0], [0.3, 0.6, 1.0]))


def peer_states(x: Floats, setting: tuple[float, float, float], seed: int) -> Floats:
    """ReservoirPy's 200 states, and the inputs, which our readout sees too."""
    low, high = x[:FITTED].min(axis=0), x[:FITTED].max(axis=0)
    u, (radius, scaling, leak) = 2 * (x - low) / (high - low) - 1, setting
    bias = np.random.default_rng(seed).uniform(-1, 1, 200)
    reservoir = Reservoir(
        200, sr=radius, input_scaling=scaling, lr=leak, input_connectivity=0.5, bias=bias, seed=seed
    )
    return np.hstack([u, reservoir.run(u)])


def peer_error(x: Floats, y: Floats, seed: int) -> float:
    """ReservoirPy's test error, at the best of 36 settings."""
    return tuned_error((peer_states(x, setting, seed) for setting in PEER_GRID), y)


def main() -> None:
    (data, seeds), seconds = data_and_seeds(__doc__, 5), []
    runs = [[(*task(name, seed, data), seed) for seed in seeds] for name in TASKS]

    def line(title: str, error: Any) -> None:
        row(title, *(float(np.median([error(*run) for run in task_runs])) for task_runs in runs))

    header(["Test NMSE", *TASKS])
    for title, settings in DESIGNS.items():

        def error(x: Floats, y: Floats, seed: int, settings: dict[str, Any] = settings) -> float:
            start = time.process_time()
            estimator = ReservoirRegressor(random_state=seed, **settings).fit(
                x[:FITTED], y[:FITTED]
            )
            seconds.append(time.process_time() - start)
            return unseen_error(estimator.predict(x), y)

        line(title, error)
    line("Ridge on the last 20 samples", lambda x, y, _: linear_error(x, y))
    line("Repeat the last input", lambda x, y, _: unseen_error(x[:, 0], y))
    line("ReservoirPy, float64, tuned", peer_error)
    grown = seconds[1 : 3 * len(TASKS) * len(seeds)]  # the first call loads Numba's code
    print(f"\nGrowing and fitting took {min(grown):.1f} to {max(grown):.1f} s of CPU time.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
