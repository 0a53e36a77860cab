"""Verifies trained designs of each kind, and builds them for the iCEBreaker. Minutes for each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import BUILDS, FITTED, data_folder, header, row, task

from bitpond.flow.build import build
from bitpond.flow.train import train
from bitpond.flow.verify import verify
from bitpond.host.data import read_dataset
from bitpond.learn import ReservoirRegressor
from bitpond.model import Design


def designs(data: Path) -> Iterator[tuple[str, Design, int | None]]:
    """A title, a design, and its lanes where they are not the build's own choice."""
    x, y = task("MG +20", 0)
    t = np.arange(FITTED + 1)
    trend = np.column_stack([t / 100 + np.sin(t / 4), np.cos(t / 9)])
    vowels = read_dataset(data / "japanese_vowels/JapaneseVowels_TRAIN.ts")
    for kind in ("stochastic", "fixed"):
        forecaster = ReservoirRegressor(kind).fit(x[:FITTED], y[:FITTED]).design_
        yield f"Mackey-Glass, {kind}", forecaster, None
        if kind == "stochastic":
            yield from ((f"Mackey-Glass, {kind}", forecaster, lanes) for lanes in (16, 1))
            learner = ReservoirRegressor(stdp=True, online=True).fit(*task("NARMA10", 0))
            yield "NARMA10 with STDP and LMS, stochastic", learner.design_, None
        both = ReservoirRegressor(kind).fit(trend[:-1], trend[1:]).design_
        yield f"Two targets with a trend, {kind}", both, None
        yield f"Japanese Vowels, {kind}", train(vowels, test_share=0, kind=kind).design, None


def main() -> None:
    data = data_folder(__doc__)
    header(
        [
            "Design",
            "Lanes",
            "Cells",
            "RAMs",
            "DSPs",
            "MHz",
            "Fmax",
            "Clocks",
            "Core, samples/s",
            "Link, samples/s",
        ]
    )
    for number, (title, design, lanes) in enumerate(designs(data)):
        built = build(design, "icebreaker", BUILDS / str(number), lanes=lanes)
        if mismatch := verify(design, lanes=built.lanes, samples=500).first:
            raise SystemExit(f"{title}: {mismatch}")
        sizes = (built.lanes, built.logic_cells, built.block_rams, built.dsps)
        rates = (built.cycles_per_sample, built.samples_per_second, built.link_samples_per_second)
        clocks = (f"{built.clock_mhz:g}", f"{built.fmax_mhz:.1f}")
        row(title, *(f"{n:,}" for n in sizes), *clocks, *(f"{n:,}" for n in rates))


if __name__ == "__main__":
    main()
