"""PLL networks: recall of MNIST digits, the rate on the iCEBreaker, and the matcher's boundary."""

import warnings

import numpy as np
from common import BUILDS, DOCS, data_folder, header, mnist_patterns, row
from matplotlib.figure import Figure

from bitpond.flow.build import build
from bitpond.flow.pll.images import flipped
from bitpond.flow.pll.plots import recall_figure
from bitpond.flow.plots import save_figure
from bitpond.hdl.export.verilog import core_verilog
from bitpond.learn import PLLMatcher, PLLMemory
from bitpond.model import engine_of
from bitpond.model.base.spec import Floats
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.equivalence import compare

FLIPS = (0.1, 0.25, 0.35, 0.4, 0.45)
SETS, COPIES = 5, 40
MEMORIES = {
    "Projection, the default": {},
    "Projection, no second harmonic": {"harmonic": 0},
    "Hebb": {"rule": "hebb"},
}
TOLERANCES = np.arange(1, 9) / 20


def recall_rates(sets: Floats) -> None:
    """Exact recall, beside naming the stored pattern that differs in the fewest pixels."""
    header(["Exact recall by pixels flipped", *(f"{share:.0%}" for share in FLIPS)])
    truth = np.arange(10).repeat(COPIES)
    noisy = [[flipped(p[truth], share, seed) for seed, p in enumerate(sets)] for share in FLIPS]
    for title, settings in MEMORIES.items():
        with warnings.catch_warnings(action="ignore"):
            memories = [PLLMemory(**settings).fit(patterns) for patterns in sets]
        found = [list(map(PLLMemory.predict, memories, images)) for images in noisy]
        row(title, *(f"{share:.1%}" for share in (found == truth).mean(axis=(1, 2))))
    nearest = np.einsum("fsnyx,spyx->fsnp", np.subtract(noisy, 0.5), sets - 0.5).argmax(axis=-1)
    row("Nearest pattern", *(f"{share:.1%}" for share in (nearest == truth).mean(axis=(1, 2))))
    memory = PLLMemory().fit(sets[0])
    save_figure(recall_figure(memory, flipped(sets[0], 0.25)[3]), DOCS / "pll-recall.png")


def rate_on_the_chip(digits: Floats) -> None:
    """1,024 oscillators, with clocks counted on the RTL for noisy digits."""
    patterns, truth = np.pad(digits, ((0, 0), (2, 2), (2, 2))), np.arange(10).repeat(COPIES)
    memory, noisy = PLLMemory().fit(patterns), flipped(patterns[truth], 0.25)
    design, core = memory.design_, memory.design_.core
    built = build(design, "icebreaker", BUILDS / "pll-icebreaker")
    chip = CompiledSimulation(engine_of(core), core_verilog(engine_of(core)).encode())
    rows, marks = design.encode(noisy.reshape(len(noisy), -1))
    if mismatch := compare(core, chip, rows, marks).first:
        raise SystemExit(str(mismatch))
    clocks = chip.stream_clocks(rows, marks) / len(rows)
    header(["Oscillators", "Recall", "Cells", "RAMs", "DSPs", "MHz", "Clocks", "Recalls/s"])
    sizes = (built.logic_cells, built.block_rams, built.dsps, built.clock_mhz, clocks)
    figures = (f"{n:,.0f}" for n in (*sizes, built.clock_mhz * 1e6 / clocks))
    row(f"{rows.shape[1]:,}", f"{np.mean(memory.predict(noisy) == truth):.1%}", *figures)


def boundary() -> None:
    """The least deviation of one pixel that is rejected, over its sign and its partner's."""
    offs, least = np.arange(-0.02, 0.04, 0.0002), []
    for tolerance in TOLERANCES:
        matcher = PLLMatcher(tolerance).fit([[0.5, 0.5]])
        partners = np.linspace(-0.99, 0.99, 21) * tolerance
        grids = [np.meshgrid(sign * (tolerance + offs), partners) for sign in (-1, 1)]
        accepted = matcher.predict(0.5 + np.moveaxis(grids, 1, -1).reshape(-1, 1, 2))
        least.append(offs[accepted.reshape(-1, len(offs)).argmin(axis=1)])
    header(["Tolerance", *(f"{tolerance:g}" for tolerance in TOLERANCES)])
    for title, ends in {"Boundary, lowest": np.min, "Boundary, highest": np.max}.items():
        row(title, *(f"{end:.3f}" for end in TOLERANCES + ends(least, axis=1)))
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel="tolerance asked for", ylabel="boundary less tolerance")
    axes.fill_between(TOLERANCES, 0, TOLERANCES * matcher.coupling, alpha=0.25, label="analysis")
    points = (TOLERANCES.repeat(len(least[0])), np.ravel(least))
    axes.plot(*points, "C0_", markersize=9, label="integer model, by partner's deviation")
    axes.legend(frameon=False, loc="upper left")
    save_figure(figure, DOCS / "pll-boundary.png")


def main() -> None:
    digits = mnist_patterns(data_folder(__doc__), SETS) >= 0.5
    sets = digits.reshape(SETS, 10, 28, 28).astype(float)
    recall_rates(sets)
    boundary()
    rate_on_the_chip(sets[0])


if __name__ == "__main__":
    main()
