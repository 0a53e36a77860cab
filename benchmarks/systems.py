"""Measured systems, simulated from their input alone, beside what an engineer would try instead."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import Any

import numba
import numpy as np
from common import DOCS, data_and_seeds, header, row
from forecasting import PEER_GRID
from matplotlib.figure import Figure
from reservoirpy.nodes import Reservoir
from threadpoolctl import threadpool_limits

from bitpond.flow.plots import save_figure
from bitpond.learn import ReservoirRegressor
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model.base.spec import Floats

KINDS = {"fixed": "Fixed point, 16 bits", "stochastic": "Stochastic, L=256"}
SIZES = (24, 48, 200)
TUNING_ROWS = 15_000
PENALTIES = 10.0 ** np.arange(-12, 2, 2)

Model = Callable[[Floats], Floats]
Fitter = Callable[[Floats, Floats], Iterable[Model]]
"""Fits a model to inputs and targets at each of its penalties."""


@dataclass(frozen=True)
class System:
    """Training rows, and test recordings that each start from reset. Errors are in `unit`."""

    name: str
    unit: str
    train: tuple[Floats, Floats]
    tests: list[tuple[Floats, Floats]]

    def errors(self, model: Model) -> list[float]:
        """The RMSE after the first 50 rows, or the NMSE in dB after the first 100."""
        if self.unit == "dB":
            shares = (
                np.sum((model(u) - y)[100:] ** 2) / np.sum(y[100:] ** 2) for u, y in self.tests
            )
            return [10 * np.log10(share) for share in shares]
        scale = {"V": 1, "mV": 1000}[self.unit]
        return [scale * np.sqrt(np.mean((model(u) - y)[50:] ** 2)) for u, y in self.tests]


def systems(data: Path) -> list[System]:
    """The four sets, on their official splits."""

    def table(name: str) -> Floats:
        return np.genfromtxt(data / "systems" / name, delimiter=",", skip_header=1)

    def part(rows: Floats, start: int, end: int) -> tuple[Floats, Floats]:
        return rows[start:end, :1], rows[start:end, 1:2]

    silver, cascade = table("silverbox.csv.gz"), table("wiener_hammerstein.csv.gz")
    tanks, radio = table("cascaded_tanks.csv"), np.load(data / "amplifier/APA_200MHz.npz")
    arrows = [part(silver, *span) for span in [(105712, 127400), (100, 40575), (100, 32100)]]
    train, test = (
        (radio[f"{split}_input"].astype(float), radio[f"{split}_output"].astype(float))
        for split in ("train", "test")
    )
    return [
        System("Silverbox", "mV", part(silver, 40650, 105712), arrows),
        System(
            "Wiener-Hammerstein", "mV", part(cascade, 5200, 105200), [part(cascade, 105200, 184000)]
        ),
        System("Tanks", "V", (tanks[:, [0]], tanks[:, [2]]), [(tanks[:, [1]], tanks[:, [3]])]),
        System("Amplifier", "dB", train, [test]),
    ]


def past(values: Any, lags: Iterable[int]) -> Any:
    """Columns of a signal as it was some rows ago, and at its mean before it began."""
    rows, mean = np.arange(len(values))[:, None], values.mean(axis=0)
    return np.hstack([np.where(rows >= lag, np.roll(values, lag, 0), mean) for lag in lags])


def ridges(features: Floats, y: Floats) -> list[Ridge]:
    """A fit for each penalty, which is relative to the features' mean square."""
    skipped = min(200, len(y) // 10)
    moments = Moments(features.shape[1]).add(features[skipped:], y[skipped:])
    power = np.diag(moments.products)[: moments.features].max() / moments.count
    return [Ridge(moments, penalty * power) for penalty in PENALTIES]


def on_features(features: Model, u: Floats, y: Floats) -> list[Model]:
    """Ridge regression on features of the input."""
    latest: list[Any] = [u, features(u)]

    def predict(ridge: Ridge, u: Floats) -> Floats:
        if latest[0] is not u:
            latest[:] = u, features(u)
        return ridge.predict(latest[1])

    return [partial(predict, ridge) for ridge in ridges(latest[1], y)]


def tuned(fitters: Iterable[Fitter], u: Floats, y: Floats) -> Model:
    """The setting and penalty that best simulate the last quarter of an excerpt, fitted to all."""
    first, wanted = u[:TUNING_ROWS], y[:TUNING_ROWS]
    cut = len(first) * 3 // 4
    trials = [
        (np.mean((model(first) - wanted)[cut:] ** 2), number, fitter)
        for fitter in fitters
        for number, model in enumerate(fitter(first[:cut], wanted[:cut]))
    ]
    _, number, fitter = min(trials, key=lambda trial: trial[0])
    return list(fitter(u, y))[number]


def linear_filter(system: System) -> Model:
    """An FIR filter of the best of three lengths."""
    features = (partial(past, lags=range(taps)) for taps in (20, 80, 240))
    return tuned((partial(on_features, f) for f in features), *system.train)


def echo_state_network(system: System, seed: int) -> Model:
    """ReservoirPy's 200 neurons, at the best of 36 settings."""
    low, high = system.train[0].min(axis=0), system.train[0].max(axis=0)
    bias = np.random.default_rng(seed).uniform(-1, 1, 200)

    def states(radius: float, scaling: float, leak: float, u: Floats) -> Floats:
        u, shared = 2 * (u - low) / (high - low) - 1, {"bias": bias, "seed": seed}
        shared |= {"sr": radius, "input_scaling": scaling, "lr": leak, "input_connectivity": 0.5}
        return np.hstack([u, Reservoir(200, **shared).run(u)])

    return tuned((partial(on_features, partial(states, *s)) for s in PEER_GRID), *system.train)


def memory_polynomial(taps: int, orders: int, u: Floats) -> Floats:
    """The terms x |x|^k of each recent complex sample."""
    x = past(u[:, :1] + 1j * u[:, 1:], range(taps))
    terms = np.hstack([x * np.abs(x) ** k for k in range(orders)])
    return np.hstack([terms.real, terms.imag])


@numba.njit
def simulate(inputs: Floats, order: int, terms: Any, weights: Floats, bias: float) -> Floats:
    """A polynomial of some inputs and of its own last outputs. Variable 0 is the constant 1."""
    outputs, variables = np.zeros((len(inputs), 1)), np.ones(1 + order + inputs.shape[1])
    variables[1 : 1 + order] = 0
    for t in range(len(inputs)):
        variables[1 + order :], total = inputs[t], bias
        for n in range(len(terms)):
            term = weights[n]
            for variable in terms[n]:
                term *= variables[variable]
            total += term
        for age in range(order, 1, -1):
            variables[age] = variables[age - 1]
        outputs[t] = variables[1] = min(max(total, -20), 20)
    return outputs


def narx(order: int, degree: int, u: Floats, y: Floats) -> list[Model]:
    """Polynomial NARX: fitted one step ahead, then run on its own outputs."""
    terms = np.array(list(combinations_with_replacement(range(2 * order + 2), degree))[1:])

    def inputs(new: Floats) -> Floats:
        return np.asarray(past((new - u.mean()) / u.std(), range(order + 1)))

    wanted = (y - y.mean()) / y.std()
    variables = np.hstack([np.ones_like(y), past(wanted, range(1, order + 1)), inputs(u)])
    features = np.ones((len(y), len(terms)))
    for factors in terms.T:
        features *= variables[:, factors]

    def predict(ridge: Ridge, new: Floats) -> Floats:
        weights = ridge.weights(0, len(terms))
        bias = ridge.target_means[0] - weights @ ridge.feature_means
        return np.asarray(y.mean() + y.std() * simulate(inputs(new), order, terms, weights, bias))

    return [partial(predict, ridge) for ridge in ridges(features, wanted)]


def polynomial(system: System) -> Model:
    """A memory polynomial for the amplifier, and polynomial NARX for the others."""
    if system.unit == "dB":
        sizes = product((10, 20, 30), (3, 5))
        fitters = [partial(on_features, partial(memory_polynomial, *size)) for size in sizes]
        return tuned(fitters, *system.train)
    return tuned((partial(narx, *size) for size in product((2, 3, 6), (2, 3))), *system.train)


@dataclass(frozen=True)
class Result:
    """A design's test errors, the neurons that it kept, and the CPU time of its fit."""

    errors: list[float]
    neurons: int
    seconds: float


def fitted(system: System, kind: str, size: int, seed: int) -> tuple[Result, ReservoirRegressor]:
    """A design with default settings."""
    start = time.process_time()
    estimator = ReservoirRegressor(kind, size, random_state=seed).fit(*system.train)
    seconds, neurons = time.process_time() - start, estimator.design_.core.reservoir.neurons
    return Result(system.errors(estimator.predict), neurons, seconds), estimator


def cell(runs: Iterable[list[float]]) -> str:
    """The median over seeds, for each test."""
    errors = np.median(list(runs), axis=0)
    return " / ".join(f"{error:.1f}" if abs(error) >= 10 else f"{error:#.2g}" for error in errors)


def peers(system: System) -> dict[str, list[float]]:
    """The others' errors."""
    return {
        "The training mean": system.errors(lambda u: system.train[1].mean(axis=0)),
        "Linear filter": system.errors(linear_filter(system)),
        "ReservoirPy, float64, tuned": system.errors(echo_state_network(system, 0)),
        "Polynomial model, tuned": system.errors(polynomial(system)),
    }


def plot(sets: list[System], results: dict[Any, Result], others: list[dict[str, Any]]) -> None:
    """The first test's error against the neurons kept, for seed 0."""
    figure = Figure((11, 3.2), layout="constrained")
    for axes, system, rivals in zip(figure.subplots(1, len(sets)), sets, others, strict=True):
        for kind, title in KINDS.items():
            runs = sorted(
                (results[system.name, kind, n, 0] for n in SIZES), key=lambda r: r.neurons
            )
            axes.plot([r.neurons for r in runs], [r.errors[0] for r in runs], "o-", label=title)
        for (title, errors), style in zip(list(rivals.items())[1:], (":", "--", "-."), strict=True):
            axes.axhline(errors[0], color="grey", linestyle=style, label=title)
        scale, measure = ("linear", "NMSE") if system.unit == "dB" else ("log", "RMSE")
        axes.set(
            title=system.name, xlabel="Neurons", ylabel=f"{measure}, {system.unit}", yscale=scale
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    save_figure(figure, DOCS / "systems.png")


def report(sets: list[System], results: dict[Any, Result], others: list[dict[str, Any]]) -> None:
    """Print the tables, and draw the plot."""
    numbers = {seed for *_, seed in results}
    runs = {
        title: [
            [results[system.name, kind, SIZES[-1], seed] for seed in numbers] for system in sets
        ]
        for kind, title in KINDS.items()
    }
    header(["Test error", *(f"{system.name}, {system.unit}" for system in sets)])
    for title, by_system in runs.items():
        row(title, *(cell(r.errors for r in seeds) for seeds in by_system))
    for title in others[0]:
        row(title, *(cell([rivals[title]]) for rivals in others))
    header(["Median neurons; longest fit", *(system.name for system in sets)])
    for title, by_system in runs.items():
        sizes = (np.median([r.neurons for r in seeds]) for seeds in by_system)
        times = (max(r.seconds for r in seeds) for seeds in by_system)
        row(title, *(f"{n:.0f}; {s:.0f} s" for n, s in zip(sizes, times, strict=True)))
    plot(sets, results, others)


def main() -> None:
    data, seeds = data_and_seeds(__doc__, 3)
    sets = systems(data)
    ReservoirRegressor(n_neurons=20).fit(*sets[2].train)  # loads Numba's code
    trials = {(SIZES[-1], seed) for seed in seeds} | {(size, 0) for size in SIZES}
    results = {
        (system.name, kind, size, seed): fitted(system, kind, size, seed)[0]
        for system, kind, (size, seed) in product(sets, KINDS, trials)
    }
    report(sets, results, [peers(system) for system in sets])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
