"""5,000 MNIST digits as sequences of columns, 4,000 to train on and 1,000 to test."""

import time

from common import data_folder, header, mnist, row

from bitpond.flow.train import train


def main() -> None:
    data = mnist(data_folder(__doc__))
    header(["Design", "Segments", "Test", "No reservoir", "Seconds"])
    for kind, neurons, segments in [("delay", 371, 4), ("delay", 800, 4), ("stochastic", 800, 4)]:
        start = time.perf_counter()
        trained = train(data, kind=kind, n_neurons=neurons, segments=segments)
        scores = (f"{score:.1%}" for score in (trained.score, trained.baselines["no_reservoir"]))
        row(f"{kind.title()}, {neurons}", segments, *scores, f"{time.perf_counter() - start:.0f}")


if __name__ == "__main__":
    main()
