"""Slow feature analysis (SFA), folded into the readout: it costs nothing on the chip."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import eigh

from bitpond.model.base.spec import Floats, Ints

from .fit import FULL_POWER, Choice, ReadoutFit, integer_readout
from .ridge import Moments, Ridge

LEAST_PENALTY = 1e-9
SUPPRESSION = 1e4


def slow_features(covariance: Floats, changes: Floats) -> Floats:
    """Columns of weights that give uncorrelated features of variance 1, the slowest first.

    `changes` is the mean outer product of the states' steps.
    """
    # Directions in which nothing varies are given the speed of white noise, not that of a constant.
    floor = LEAST_PENALTY * FULL_POWER * np.eye(len(covariance))
    return np.asarray(eigh(changes + 2 * floor, covariance + floor)[1])


def slow_readout(
    batches: Iterable[tuple[Ints, Floats, Any]], fit: ReadoutFit, count: int, headroom: int
) -> ReadoutFit:
    """A readout again, now of only the `count` slowest features of the states."""
    nodes, moments = fit.moments.features, fit.moments
    steps = (np.diff(states.astype(float), axis=0) for states, _, _ in batches)
    changes = sum((step.T @ step for step in steps), np.zeros((nodes, nodes))) / moments.count
    covariance = moments.covariance()[:nodes, :nodes]
    # Rows that show each fast feature alone, with targets of 0, keep every later fit off it too.
    fast = covariance @ slow_features(covariance, changes)[:, count:]
    taboo = np.pad(SUPPRESSION * moments.count * fast @ fast.T, (0, len(fit.choices)))
    moments = moments + Moments(nodes, products=taboo)
    choices = [Choice(nodes, max(choice.penalty, LEAST_PENALTY)) for choice in fit.choices]
    ridges = {p: Ridge(moments, p * FULL_POWER) for p in {choice.penalty for choice in choices}}
    readout = integer_readout([(ridges[c.penalty], nodes) for c in choices], headroom)
    return replace(fit, readout=readout, choices=choices, moments=moments)
