"""Figures of a PLL network at work."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitpond.learn import PLLMatcher, PLLMemory
from bitpond.model.base.spec import Floats

DRAWN_LOOPS = 200


def recall_figure(memory: PLLMemory, image: Floats) -> Figure:
    """The nearest stored pattern, the input, two transients and the result, above the phases."""
    found, phases = memory.identify(image), memory.trajectory(image)
    moved = np.abs(np.diff(np.unwrap(phases, axis=0), axis=0)).sum(axis=(1, 2)).cumsum()
    greys = np.abs(np.angle(-np.exp(1j * phases))) / np.pi
    steps = moved.searchsorted(moved[-1] * np.array([0.3, 0.6])) + 1
    panels = [("nearest stored", memory.patterns_[found.nearest[0]]), ("input", image)]
    panels += [(f"step {step}", greys[step]) for step in steps]
    return _figure([*panels, (f"result: {found.status[0]}", found.images[0])], phases, image < 0.5)


def match_figure(matcher: PLLMatcher, image: Floats) -> Figure:
    """The pattern, the input, how hard each loop is pulled, and the failures, above the phases."""
    found, phases = matcher.inspect(image), matcher.trajectory(image)
    panels = [("stored", matcher.pattern_), ("input", image)]
    panels += [(f"phase at step {n}", 1 - np.abs(phases[n]) / np.pi) for n in (4, len(phases) - 1)]
    failures = (f"{found.failed_pairs[0]} pairs failed", 1.0 - found.failures[0])
    return _figure([*panels, failures], phases, found.failures[0])


def _figure(panels: list[tuple[str, Any]], phases: Floats, marked: np.ndarray) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    grid = figure.add_gridspec(2, len(panels), height_ratios=[1, 1.3])
    for column, (title, image) in enumerate(panels):
        axes = figure.add_subplot(grid[0, column], xticks=[], yticks=[])
        axes.imshow(image, cmap="gray", vmin=0, vmax=1)
        axes.set_title(title, fontsize="medium")
    axes = figure.add_subplot(grid[1, :], xlabel="step", ylabel="phase, in units of pi")
    turns = np.unwrap(phases.reshape(len(phases), -1), axis=0) / np.pi
    turns += 2 * (turns[0] < -0.5)
    for chosen, colour in [(~marked, "C0"), (marked, "C3")]:
        if (loops := turns[:, chosen.ravel()]).size:
            stride = -(-2 * loops.shape[1] // DRAWN_LOOPS)
            axes.plot(loops[:, ::stride], colour, linewidth=0.6, alpha=0.5)
    axes.set(xlim=(0, len(turns) - 1), ylim=(-2.2, 2.2) if np.abs(turns).max() > 3 else None)
    return figure
