"""Word classifiers on the iCEBreaker and the ULX3S-85F. The second takes about 20 minutes."""

from typing import Any

import numpy as np
from common import BUILDS, data_folder, header, row, spoken_digits

from bitpond.flow.build import build
from bitpond.flow.train import train
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import Cochlea, engine_of
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.equivalence import compare

FAST = {"width": 5, "tau": 1, "fan_in": 2, "delay_frames": 6, "segments": 1}
DESIGNS: dict[str, tuple[float, dict[str, Any], dict[str, Any]]] = {
    "icebreaker": (12, {}, {}),
    "ulx3s-85f": (13.25, FAST, {"lanes": 200, "clock_mhz": 75}),
}
"""For each board: the milliseconds between frames, the design's settings, and the build's."""


def main() -> None:
    data = data_folder(__doc__)
    sizes = ["Lanes", "Cells", "RAMs", "DSPs", "MHz", "Fmax"]
    rates = ["Words/s, mean length", "Words/s, test words", "Node updates/s"]
    header(["Board", "Frames", "Accuracy", "No reservoir", *sizes, *rates])
    for board, (hop_ms, settings, options) in DESIGNS.items():
        _, training, test = spoken_digits(data, Cochlea(hop_ms=hop_ms))
        frames = np.mean([len(word) for word in test.inputs])
        trained = train(training, test=test, kind="delay", **settings)
        design, core = trained.design, trained.design.core
        built = build(design, board, BUILDS / f"words-{board}", **options)
        engine = engine_of(core, built.lanes)
        chip = CompiledSimulation(engine, core_verilog(engine).encode())
        if mismatch := compare(core, chip, *design.encode(test.inputs)).first:
            raise SystemExit(f"{board}: {mismatch}")
        # Words of the two whole lengths nearest the mean, mixed so as to have that mean.
        lengths = np.diff(np.ceil(frames * np.arange(len(test.inputs) + 1)).astype(int))
        even = [np.resize(w, (n, w.shape[1])) for w, n in zip(test.inputs, lengths, strict=True)]
        clocks = (chip.stream_clocks(*design.encode(words)) for words in (even, test.inputs))
        words = [built.clock_mhz * 1e6 * len(even) / count for count in clocks]
        row(
            board,
            f"{frames:.1f}",
            *(f"{score:.1%}" for score in (trained.score, trained.baselines["no_reservoir"])),
            *(f"{n:,}" for n in (built.lanes, built.logic_cells, built.block_rams, built.dsps)),
            f"{built.clock_mhz:g}",
            f"{built.fmax_mhz:.1f}",
            *(f"{rate:,.0f}" for rate in words),
            f"{words[0] * frames * core.ports.states / 1e9:.3g} G",
        )


if __name__ == "__main__":
    main()
