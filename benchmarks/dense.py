"""A 200 x 203 layer at L=256, one sample per call, beside sc-neurocore's Rust engine on one thread.

It needs `pip install sc-neurocore-engine`.
"""

import os
from collections.abc import Callable

import numpy as np
from common import header, row
from speed import best_seconds

from bitpond.model import Dense
from bitpond.model.base.spec import Floats

os.environ["RAYON_NUM_THREADS"] = "1"


def main() -> None:
    from sc_neurocore_engine import DenseLayer

    rng = np.random.default_rng(0)
    weights, samples = rng.random((200, 203)), rng.random((2000, 203))
    peer = DenseLayer(203, 200, 256)
    peer.set_weights(weights.tolist())
    peer.refresh_packed_weights()
    layers: dict[str, Callable[[Floats], Floats]] = {
        "sc-neurocore, Rust `forward_numpy`": peer.forward_numpy,
        "bitpond `forward`": Dense.from_weights(weights).model().forward,
    }
    header(["Dense layer", "Steps/s", "RMS error of a sum"])
    for name, forward in layers.items():
        seconds = best_seconds(lambda forward=forward: [forward(sample) for sample in samples])
        errors = [forward(sample) - weights @ sample for sample in samples[:100]]
        row(name, f"{len(samples) / seconds:,.0f}", float(np.sqrt(np.mean(np.square(errors)))))


if __name__ == "__main__":
    main()
