"""Figures of a `Diagnosis`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitpond.learn.diagnostics.echo import EchoState
from bitpond.learn.diagnostics.richness import Richness
from bitpond.learn.diagnostics.sensitivity import TradeOff, WeightSizes
from bitpond.model.base.spec import Floats


def echo_figure(echo: EchoState) -> Figure:
    """How far runs from different initial states lie apart, step by step."""
    figure, axes = _panels(1)
    axes.plot(np.arange(1, len(echo.gaps) + 1), echo.gaps, linewidth=1)
    axes.axhline(echo.tolerance, color="0.4", linestyle="--", linewidth=1, label="tolerance")
    axes.set(xscale="log", xlabel="step", ylabel="largest gap, in counts")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    return figure


def richness_figure(richness: Richness) -> Figure:
    """The correlation matrix's eigenvalues, beside the pairs' correlations."""
    figure, (left, right) = _panels(2)
    left.plot(np.arange(1, len(richness.eigenvalues) + 1), richness.eigenvalues)
    left.set(
        xlabel="rank", ylabel="eigenvalue", yscale="log" if len(richness.eigenvalues) else "linear"
    )
    right.stairs(*np.histogram(richness.correlations.clip(-1, 1), 40, (-1, 1)), fill=True)
    right.set(xlabel="correlation", ylabel="pairs of neurons")
    return figure


def memory_figure(curve: Floats) -> Figure:
    """How well each past sample is recalled."""
    figure, axes = _panels(1)
    axes.stairs(curve, np.arange(len(curve) + 1) + 0.5, fill=True)
    axes.set(xlabel="delay, in steps", ylabel="share recalled", ylim=(0, 1.05))
    return figure


def weights_figure(sizes: WeightSizes, damage: str = "damage") -> Figure:
    """The sizes of the readout's weights, beside the cost of giving them fewer bits."""
    figure, (left, right) = _panels(2)
    left.plot(np.sort(np.abs(sizes.weights))[::-1])
    left.set(
        xlabel="rank", ylabel="size of the weight", yscale="log" if sizes.largest else "linear"
    )
    right.plot(sizes.bits, sizes.damage, "o-")
    right.set(xlabel="bits per weight", ylabel=damage, xticks=sizes.bits)
    if (sizes.damage > 0).all() and len(sizes.damage):
        right.set_yscale("log")
    return figure


def trade_off_figure(trade: TradeOff) -> Figure:
    """What the ridge penalty and training noise do to the weights and to the error."""
    figure, (left, right) = _panels(2)
    for n, noise in enumerate(trade.noises):
        left.loglog(
            trade.penalties, trade.largest_weights[n] + 1e-12, f"C{n}", label=f"noise {noise:g}"
        )
        for errors, style in [(trade.rounded_errors, "-"), (trade.real_errors, ":")]:
            right.loglog(trade.penalties, np.nan_to_num(errors[n], nan=1) + 1e-15, f"C{n}{style}")
    left.set(xlabel="ridge penalty", ylabel="largest weight")
    right.set(xlabel="ridge penalty", ylabel="held-out NMSE")
    left.legend(frameon=False)
    right.legend(["16-bit weights", "real weights"], frameon=False)
    return figure


def _panels(count: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9, 3), layout="constrained")
    return figure, figure.subplots(1, count)
