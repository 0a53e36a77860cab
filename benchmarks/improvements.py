"""What each way of improving a reservoir does to the test error."""

from typing import Any

import numpy as np
from common import FITTED, SEEDS, TASKS, data_folder, header, linear_error, row, task, unseen_error
from threadpoolctl import threadpool_limits

from bitpond.learn import ReservoirRegressor, evolve
from bitpond.model.base.spec import Floats

RANDOM: dict[str, dict[str, Any]] = {
    "Random sparse": {},
    "Ring": {"wiring": "ring"},
    "Ring with jumps": {"wiring": "jumps"},
    "2-D grid": {"wiring": "grid"},
    "Stream noise": {"stream_noise": True},
    "Intrinsic plasticity": {"intrinsic_plasticity": True},
    "Decorrelation": {"decorrelate": True},
    "100 slow features": {"slow_features": 100},
    "100 neurons": {"n_neurons": 100},
    "100 neurons, 8 experts": {"n_neurons": 100, "experts": 8},
}
GROWN: dict[str, dict[str, Any]] = {
    "Grown": {},
    "Grown, 100 neurons": {"n_neurons": 100},
    "Grown, 100 neurons, 8 experts": {"n_neurons": 100, "experts": 8},
}
RADII = (0.5, 0.7, 0.9, 1.0, 1.1, 1.3)


def error(runs: list[tuple[Floats, Floats]], **settings: Any) -> float:
    """The median test NMSE, with a seed for each run."""
    fits = (
        (ReservoirRegressor(random_state=seed, **settings).fit(x[:FITTED], y[:FITTED]), x, y)
        for seed, (x, y) in enumerate(runs)
    )
    return float(np.median([unseen_error(fit.predict(x), y) for fit, x, y in fits]))


def narma(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A member of a family: NARMA of order 5 to 10, with each coefficient off by up to 30%."""
    order, u, y = rng.integers(5, 11), rng.uniform(0, 0.5, 4200), np.zeros(4201)
    a, b, c = np.array([0.3, 0.04, 1.5]) * rng.uniform(0.7, 1.3, 3)
    for t in range(order, len(u)):
        recent = y[t - order + 1 : t + 1].sum()
        y[t + 1] = np.tanh(a * y[t] + b * y[t] * recent + c * u[t - order + 1] * u[t] + 0.1)
    return u[:, None], y[1:]


def evolution(seed: int) -> list[float]:
    """Median errors on 8 members that evolution has not seen."""
    rng = np.random.default_rng(seed)
    seen, unseen = ([narma(rng) for _ in range(8)] for _ in range(2))
    estimators = [evolve(seen, n, input_scaling=0.3, random_state=seed) for n in (0, 4000)]
    estimators += [ReservoirRegressor(n_neurons=40, wiring=way) for way in ("random", "grown")]
    errors = [
        [unseen_error(e.fit(x[:FITTED], y[:FITTED]).predict(x), y) for e in estimators]
        + [linear_error(x, y)]
        for x, y in unseen
    ]
    return list(np.median(errors, axis=0))


def main() -> None:
    data = data_folder(__doc__)
    runs = {name: [task(name, seed, data) for seed in SEEDS] for name in TASKS}
    header(["Test NMSE", *TASKS])
    for title, settings in (
        {t: {"wiring": "random"} | s for t, s in RANDOM.items()} | GROWN
    ).items():
        row(title, *(error(runs[name], **settings) for name in TASKS))
    row("Ridge on the last 20 samples", *(linear_error(*runs[name][0]) for name in TASKS))

    header(["Test NMSE by spectral radius", *map(str, RADII)])
    for name in ("MG +20", "NARMA10"):
        for title, noisy in [("exact", False), ("noisy", True)]:
            settings = {"wiring": "random", "stream_noise": noisy, "embedding": 0}
            row(
                f"{name}, {title}",
                *(error(runs[name], spectral_radius=r, **settings) for r in RADII),
            )

    header(["40 neurons", "Before", "Evolved", "Random, with delays", "Grown for each", "Ridge"])
    row("Unseen NARMA systems", *np.median([evolution(seed) for seed in range(3)], axis=0))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
