"""A spiking reservoir of 200 leaky integrate-and-fire neurons in Brian2, beside ours.

Needs `pip install ".[spiking]"` and a C++ compiler.
"""

import tempfile
import time
from itertools import product

import brian2 as b2
import numpy as np
from common import (
    FITTED,
    TASKS,
    data_folder,
    header,
    linear_error,
    row,
    task,
    tuned_error,
    unseen_error,
)
from threadpoolctl import threadpool_limits

from bitpond.learn import ReservoirRegressor
from bitpond.model.base.spec import Floats

NEURONS, FAN_IN, SEEDS = 200, 20, range(3)
SUBSTEPS = 20
"""Euler steps for each sample, which lasts 10 ms."""
GRID = list(product([5.0, 20.0], [10.0, 30.0, 100.0], [1.0, 4.0], [0.0, 0.05, 0.2]))
"""The membrane's and the trace's time constants in ms, the input gain, and the synapses' size."""
EQUATIONS = """
dv/dt = (rest + gain * signal(t, channel) - v) / membrane : 1
dtrace/dt = -trace / slow : 1
membrane : second (constant)
slow : second (constant)
gain : 1 (constant)
rest : 1 (constant)
channel : integer (constant)
"""


def traces(u: Floats, settings: list[tuple[float, ...]], seed: int) -> tuple[Floats, float]:
    """[setting, step, neuron]: low-passed spikes, and the seconds that the compiled run took."""
    rng, size, sample = np.random.default_rng(seed), NEURONS * len(settings), 10 * b2.ms
    b2.set_device("cpp_standalone", build_on_run=False)
    b2.device.reinit()
    b2.device.activate(build_on_run=False)
    b2.defaultclock.dt = sample / SUBSTEPS
    signal = b2.TimedArray(u, sample)
    cells = b2.NeuronGroup(size, EQUATIONS, "euler", threshold="v > 1", reset="v = 0; trace += 1")
    membrane, slow, gain, strength = np.repeat(settings, NEURONS, axis=0).T
    cells.membrane, cells.slow = membrane * b2.ms, slow * b2.ms * rng.uniform(0.5, 1.5, size)
    cells.gain, cells.rest = gain * rng.uniform(-2, 2, size), gain * rng.uniform(0, 2, size) + 0.5
    cells.channel = rng.integers(0, u.shape[1], size)
    targets = np.repeat(np.arange(size), FAN_IN)
    sources = targets // NEURONS * NEURONS + rng.integers(0, NEURONS, len(targets))
    synapses = b2.Synapses(cells, cells, "w : 1 (constant)", on_pre="v += w")
    synapses.connect(i=sources, j=targets)
    # A fifth of the neurons inhibit, strongly enough to balance the rest.
    synapses.w = strength[targets] * rng.random(len(targets)) * np.where(sources % 5, 1, -4)
    monitor = b2.StateMonitor(cells, "trace", record=True, dt=sample)
    b2.Network(cells, synapses, monitor).run((len(u) + 1) * sample, namespace={"signal": signal})
    with tempfile.TemporaryDirectory() as folder:
        b2.device.build(folder)
        states = np.array(monitor.trace)[:, 1:].reshape(len(settings), NEURONS, -1)
    return states.transpose(0, 2, 1), b2.device._last_run_time


def scaled(x: Floats) -> Floats:
    """Inputs in -1..1 over the fitting rows."""
    low, high = x[:FITTED].min(axis=0), x[:FITTED].max(axis=0)
    return np.ascontiguousarray(2 * (x - low) / (high - low) - 1)


def main() -> None:
    data, errors, states, last = data_folder(__doc__), [], None, None
    for seed, name in product(SEEDS, TASKS):
        x, y = task(name, seed, data)
        if (seed, name[:2]) != last:  # the Mackey-Glass tasks share their input
            states, last = traces(scaled(x), GRID, seed)[0], (seed, name[:2])
        spiking = tuned_error((np.hstack([scaled(x), s]) for s in states), y)
        ours = [ReservoirRegressor(wiring=way, random_state=seed) for way in ("random", "grown")]
        ours = [unseen_error(e.fit(x[:FITTED], y[:FITTED]).predict(x), y) for e in ours]
        errors.append([spiking, *ours, linear_error(x, y)])

    x, y = task("MG +20", 0)
    estimator, long = ReservoirRegressor().fit(x, y), np.tile(x, (10, 1))
    start = time.perf_counter()
    estimator.transform(long)
    speed = f"{len(long) / (time.perf_counter() - start):,.0f}"
    # The quietest setting is the fastest to simulate.
    speeds = [
        f"{len(long) / traces(scaled(long), [(20, 30, 1, 0.05)], 0)[1]:,.0f}",
        "",
        speed,
        "",
    ]
    titles = ["Brian2, spiking, tuned", "Stochastic, random wiring", "Stochastic, grown", "Ridge"]
    medians = np.median(np.reshape(errors, (len(SEEDS), len(TASKS), -1)), axis=0).T
    header(["Test NMSE", *TASKS, "Steps/s"])
    for title, scores, rate in zip(titles, medians, speeds, strict=True):
        row(title, *scores, rate)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
