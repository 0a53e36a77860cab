"""Verifies trained designs of each kind, and builds them for each board. Minutes for each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import BUILDS, FITTED, data_folder, header, mnist_patterns, row, spoken_digits, task

from bitpond.boards.build import DoesNotFit
from bitpond.boards.catalog import find_board
from bitpond.boards.estimate import estimate
from bitpond.flow.build import build
from bitpond.flow.train import train
from bitpond.flow.verify import verify
from bitpond.host.data import read_dataset
from bitpond.learn import PLLMatcher, PLLMemory, ReservoirRegressor
from bitpond.model import Design

EVERY_BOARD = ["icebreaker", "hx8k", "ulx3s-25f", "tang-nano-9k", "arty-a7"]


def designs(data: Path) -> Iterator[tuple[str, Design, list[str], int | None]]:
    """A title, a design, its boards, and its lanes where they are not the build's own choice."""
    x, y = task("MG +20", 0)
    stochastic, fixed = (
        ReservoirRegressor(kind).fit(x[:FITTED], y[:FITTED]).design_
        for kind in ("stochastic", "fixed")
    )
    digits = np.pad(mnist_patterns(data), ((0, 0), (2, 2), (2, 2)))
    yield "PLL memory", PLLMemory().fit(digits).design_, EVERY_BOARD, None
    yield "Delay", train(spoken_digits(data)[1], test_share=0, kind="delay").design, EVERY_BOARD, 1
    yield "Stochastic", stochastic, EVERY_BOARD, None
    yield "Fixed point", fixed, EVERY_BOARD, None
    yield "PLL matcher", PLLMatcher().fit(digits[0, 8:24, 8:24]).design_, EVERY_BOARD, None
    yield "Stochastic, bit-serial", stochastic, ["icebreaker"], 1
    for title, settings in [
        ("Stochastic, STDP and LMS", {"stdp": True, "online": True}),
        ("Stochastic, 100 neurons, 8 experts", {"n_neurons": 100, "experts": 8}),
        ("Stochastic, stream noise", {"wiring": "random", "stream_noise": True}),
        ("Delay, forecasting", {"kind": "delay"}),
    ]:
        yield (
            title,
            ReservoirRegressor(**settings).fit(*task("NARMA10", 0)).design_,
            ["icebreaker"],
            None,
        )
    vowels = read_dataset(data / "japanese_vowels/JapaneseVowels_TRAIN.ts")
    yield "Stochastic classifier", train(vowels, test_share=0).design, ["icebreaker"], None


def measured(design: Design, board: str, lanes: int | None, folder: Path) -> list[str]:
    """A table's cells for one build."""
    try:
        built = build(design, board, folder, lanes=lanes)
    except DoesNotFit as shortage:
        return [f"Too few {shortage.resource.replace('_', ' ')}", *[""] * 9]
    samples = min(300, 10**6 // built.cycles_per_sample + 3)
    if mismatch := verify(design, lanes=built.lanes, samples=samples).first:
        raise SystemExit(f"{folder}: {mismatch}")
    guess = estimate(design.core, find_board(board), built.lanes)
    sizes = (built.lanes, built.logic_cells, built.block_rams, built.dsps)
    rates = (built.cycles_per_sample, built.samples_per_second, built.link_samples_per_second)
    clocks = (f"{built.clock_mhz:.4g}", f"{built.fmax_mhz:.1f}" if built.fmax_mhz else "")
    errors = (
        getattr(guess, n) / getattr(built, n) - 1 for n in ("logic_cells", "samples_per_second")
    )
    return [
        *(f"{n:,}" for n in sizes),
        *clocks,
        *(f"{n:,}" for n in rates),
        ", ".join(f"{e:+.0%}" for e in errors),
    ]


def main() -> None:
    sizes, rates = ["Lanes", "Cells", "RAMs", "DSPs"], ["Clocks", "Core, /s", "Link, /s"]
    header(["Design", "Board", *sizes, "MHz", "Fmax", *rates, "Estimate's error"])
    for number, (title, design, boards, lanes) in enumerate(designs(data_folder(__doc__))):
        for board in boards:
            row(title, board, *measured(design, board, lanes, BUILDS / f"{number}-{board}"))


if __name__ == "__main__":
    main()
