"""Host speed: the model beside ReservoirPy on one thread, memory, and the compiled simulation."""

import resource
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from common import FITTED, header, row, task
from reservoirpy.nodes import Reservoir
from threadpoolctl import threadpool_limits

from bitpond.flow.verify import verify
from bitpond.learn import ReservoirRegressor, narma10

STEPS = 50_000


def best_seconds(run: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def rates(neurons: int) -> None:
    """Both keep every state, and each neuron has three synapses. Ours also gives its forecast."""
    x, y = task("MG +84", 0)
    u = np.resize(x, (STEPS, x.shape[1]))
    peer = Reservoir(neurons, sr=0.9, rc_connectivity=2 / neurons, input_connectivity=1 / 3, seed=0)
    for wiring in ("grown", "random"):
        kinds = [{}, {"length": 4096}, {"kind": "fixed"}]
        fits = [ReservoirRegressor(n_neurons=neurons, wiring=wiring, **kind) for kind in kinds]
        fits = [ours.fit(x[:FITTED], y[:FITTED]) for ours in fits]
        peer_rate = STEPS / best_seconds(lambda: peer.run(u))
        cells = [f"{peer_rate:,.0f}"]
        for ours in fits:
            rate, live = (
                STEPS / best_seconds(partial(ours.transform, u)),
                ours.transform(x).shape[1],
            )
            cells.append(
                f"{rate:,.0f} ({rate / peer_rate:.1f}x{f'; {live} live' * (live < neurons)})"
            )
        row(f"{neurons:,}, {wiring}", *cells)


def main() -> None:
    u, y = narma10(1_000_000)
    fit = best_seconds(lambda: ReservoirRegressor().fit(u, y).predict(u), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"A million rows: fit and predict take {fit:.0f} s, and the process peaks at {peak} MB.")

    x, y = task("MG +20", 0)
    design = ReservoirRegressor().fit(x[:FITTED], y[:FITTED]).design_
    seconds = best_seconds(lambda: verify(design, samples=5000), 2)
    print(f"Verifying 5,000 samples on compiled RTL, from the design on: {seconds:.1f} s.")

    header(["Steps/s by neurons", "ReservoirPy", "Stochastic, L=256", "L=4,096", "Fixed point"])
    for neurons in (200, 1000):
        rates(neurons)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
