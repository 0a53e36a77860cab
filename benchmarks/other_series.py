"""The default designs on series that their defaults were not chosen on."""

from collections.abc import Callable

import numpy as np
from common import data_and_seeds, header, linear_error, row, unseen_error
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

from bitpond.learn import ReservoirRegressor
from bitpond.model.base.spec import Floats

STEPS = 4201


def flow(field: Callable[..., list[float]], start: list[float], step: float) -> Floats:
    """An ODE's trajectory, once it has settled."""
    times = np.arange(STEPS + 500) * step
    solution = solve_ivp(lambda _, s: field(*s), times[[0, -1]], start, t_eval=times, rtol=1e-9)
    return np.asarray(solution.y.T[500:])


def henon() -> Floats:
    x = [0.1, 0.1]
    for _ in range(STEPS + 100):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[-STEPS:])


def channel(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Four-level symbols through echoes, a cubic and 28 dB of noise, two steps late."""
    symbols = rng.choice([-3.0, -1, 1, 3], STEPS)
    q = lfilter([0.08, -0.12, 1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01], 1, symbols)
    received = q + 0.036 * q**2 - 0.011 * q**3
    received += rng.normal(0, received.std() * 10 ** (-28 / 20), STEPS)
    return received[:, None], np.roll(symbols, 4)


def ahead(series: Floats) -> tuple[Floats, Floats]:
    series = series.reshape(len(series), -1)
    return series[:-1], series[1:, 0]


def main() -> None:
    data, seeds = data_and_seeds(__doc__, 3)
    sunspots = np.loadtxt(data / "sunspots/sunspots.csv", delimiter=",", skiprows=1)
    lorenz = flow(
        lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3], [1, 1, 1], 0.02
    )
    roessler = flow(lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)], [1, 1, 0], 0.1)
    t = np.arange(STEPS)
    series = {
        "Lorenz x": lambda rng: ahead(lorenz[:, 0]),
        "Lorenz x from x, y, z": lambda rng: ahead(lorenz),
        "Roessler x": lambda rng: ahead(roessler[:, 0]),
        "Henon": lambda rng: ahead(henon()),
        "Channel equalisation": channel,
        "Sunspots, 309 rows": lambda rng: ahead(sunspots[:, 1]),
        "Noise": lambda rng: ahead(rng.normal(size=STEPS)),
        "Noise, 300 rows": lambda rng: ahead(rng.normal(size=300)),
        "Trend, season and noise": lambda rng: ahead(
            t / 100 + np.sin(t / 4) + rng.normal(0, 0.1, STEPS)
        ),
        "Exponential growth": lambda rng: ahead(
            np.exp(t / 1500) * (1 + 0.05 * np.sin(t / 4)) + rng.normal(0, 0.01, STEPS)
        ),
        "Random walk": lambda rng: ahead(rng.normal(size=STEPS).cumsum()),
        "Sine": lambda rng: ahead(np.sin(t / 7.3)),
    }
    header(["Test NMSE", "Kind", "Design", "Ridge", "Repeat", "Median ratio", "Worst ratio"])
    for name, make in series.items():
        for kind in ("stochastic", "fixed"):
            runs = []
            for seed in seeds:
                x, y = make(np.random.default_rng(seed))
                fitted = int(len(x) * 16 / 21)
                estimator = ReservoirRegressor(kind, random_state=seed).fit(x[:fitted], y[:fitted])
                design = estimator.design_
                words = design.encode(x)[0]
                seen = [c.offset for c in design.inputs] + words * [c.step for c in design.inputs]
                own = unseen_error(estimator.predict(x), y, fitted)
                linear = linear_error(seen, y, fitted, estimator.washout_)
                repeat = unseen_error(seen[:, 0], y, fitted)
                runs.append((own, linear, repeat, own / min(linear, repeat)))
            *errors, ratio = np.median(runs, axis=0).tolist()
            row(name, kind, *errors, f"{ratio:.3g}", f"{max(run[-1] for run in runs):.3g}")


if __name__ == "__main__":
    main()
