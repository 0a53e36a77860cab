"""Averaging small networks, where one large one would learn the accidents of its rows."""

from dataclasses import replace

import numpy as np

from bitpond.learn.training_set import HELD_OUT_BLOCKS, HELD_OUT_EVERY

from .fit import Fit
from .network import Network, Reals
from .windows import Windows

DISAGREEMENT = 0.05
"""Averaging pays if the members differ by at least this share of their squared error."""


def fold(data: Windows, number: int) -> Windows:
    """The same rows, with others held out."""
    rows = np.union1d(data.fitted, data.held_out)
    shift = number * max(len(rows) // (HELD_OUT_EVERY * HELD_OUT_BLOCKS), 1)
    held = np.roll(np.isin(rows, data.held_out), shift)
    return replace(data, fitted=rows[~held], held_out=rows[held])


def disagree(first: Fit, second: Fit) -> bool:
    """Whether an average of such networks would be clearly better than one of them."""
    rows = np.union1d(first.data.fitted, first.data.held_out)
    apart = exact_outputs(first.network, first.data) - exact_outputs(second.network, first.data)
    return bool(np.mean(np.mean(apart[:, rows] ** 2, axis=1) / first.costs) / 2 > DISAGREEMENT)


def limited_by_rounding(fit: Fit) -> bool:
    """Whether much of the error is rounding noise, which one large network averages out better."""
    errors = (fit.data.targets - exact_outputs(fit.network, fit.data))[:, fit.data.held_out]
    noisy = (fit.data.targets - fit.outputs)[:, fit.data.held_out]
    return bool(np.sum(errors**2) < 0.6 * np.sum(noisy**2))


def averaged(members: list[Network]) -> Network:
    """One network that holds several on the same taps, and gives their mean."""
    whole, first = members[0], members[0].first
    for member in members[1:]:
        sources = member.neurons.sources
        moved = np.where(sources < first, sources, sources + whole.neurons.size)
        whole = whole.extended(member.neurons._replace(sources=moved))
    shared = sum(member.readout[:, :first] for member in members)
    readout = np.hstack([shared, *(member.readout[:, first:] for member in members)])
    return replace(whole, readout=readout / len(members))


def exact_outputs(network: Network, data: Windows) -> Reals:
    """[output, row], with no rounding."""
    quiet = replace(network, resolution=0.0).with_neurons(noise=0 * network.neurons.noise)
    return Fit.of(quiet, data, 0).outputs
