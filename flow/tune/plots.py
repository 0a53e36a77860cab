"""Figures of a search."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from bitpond.flow.plots import heat_map, image_of

from .trials import Trial


def images(
    trials: list[Trial], front: list[Trial], best: Trial, grid: Any, classifies: bool
) -> dict[str, bytes]:
    """The front and, for a grid that varies something, its heat map, as files by name."""
    label = "validation error rate" if classifies else "validation NMSE"
    figures = {"front.png": front_figure(trials, front, best, label)}
    if varied := [name for name, values in grid.items() if len(values) > 1]:
        figures["heat-map.png"] = sweep_figure(trials, varied[:2], label)
    return {name: image_of(figure) for name, figure in figures.items()}


def front_figure(trials: list[Trial], front: list[Trial], best: Trial, label: str) -> Figure:
    """Error against logic cells and against samples/s."""
    figure = Figure(figsize=(9, 3.6))
    figure.subplots_adjust(0.11, 0.15, 0.98, 0.96, 0.08)
    panels = figure.subplots(1, 2, sharey=True)
    costs = {"logic_cells": "logic cells", "samples_per_second": "samples/s"}
    groups = [
        ("tried", trials, "o", "0.75"),
        ("front", front, "o", "C0"),
        ("chosen", [best], "*", "C3"),
    ]
    for axes, (cost, title) in zip(panels, costs.items(), strict=True):
        for name, group, marker, colour in groups:
            points = [(getattr(t.cost, cost), t.error) for t in group if t.cost]
            axes.plot(*zip(*points, strict=True), marker, color=colour, label=name, markersize=7)
        axes.set_xlabel(f"{title}, estimated")
        axes.locator_params("x", nbins=5)
    errors = [trial.error for trial in trials if trial.error is not None]
    panels[0].set(ylabel=label, yscale="log" if 0 < 10 * min(errors) < max(errors) else "linear")
    panels[0].legend(frameon=False)
    return figure


def sweep_figure(trials: list[Trial], names: list[str], label: str) -> Figure:
    """The least error at each value of one setting, or each pair of values of two."""
    places = [[trial.settings[name] for trial in trials] for name in names]
    columns, rows = (list(dict.fromkeys(values)) for values in [*places, [""] * len(trials)][:2])
    errors = np.full((len(rows), len(columns)), np.nan)
    for trial, column, row in zip(trials, *[*places, [""] * len(trials)][:2], strict=True):
        cell = rows.index(row), columns.index(column)
        errors[cell] = np.fmin(errors[cell], np.nan if trial.error is None else trial.error)
    figure = Figure(figsize=(7, 3.6))
    figure.subplots_adjust(0.15, 0.15, 0.97, 0.9)
    axes, norm = figure.subplots(), LogNorm() if np.nanmin(errors) > 0 else None
    heat_map(axes, errors, columns, rows, "{:.2g}", cmap="viridis_r", norm=norm)
    axes.set(xlabel=names[0], ylabel="".join(names[1:]), title=label)
    return figure
