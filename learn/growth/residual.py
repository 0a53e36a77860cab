"""Orthogonal least squares: picking the features that most reduce a readout's error."""

from itertools import pairwise
from typing import Any

import numpy as np

from bitpond.learn.readout.fit import FULL_POWER
from bitpond.model.base.spec import Floats, Ints

SKETCH_ROWS = 32
PENALTY = 1e-9
STRETCHES = 30


class Residual:
    """What a linear readout of the features so far leaves unexplained."""

    def __init__(
        self, targets: Floats, capacity: int, wariness: float, rng: np.random.Generator
    ) -> None:
        count, self._wariness = len(targets), wariness
        self._basis, self._size = np.zeros((capacity + 1, count)), 0
        self._penalty = PENALTY * FULL_POWER * count
        # Random directions, kept orthogonal to the basis, cheaply estimate a feature's novelty.
        sketch = rng.normal(size=(SKETCH_ROWS, count)) / np.sqrt(SKETCH_ROWS)
        self._tracked, self._targets = np.vstack([targets.T, sketch]), targets.shape[1]
        self._extend(np.ones(count) / np.sqrt(count))
        self._energies = (self._tracked[: self._targets] ** 2).sum(axis=1) + 1e-9

    def _extend(self, direction: Floats) -> None:
        self._basis[self._size] = direction
        self._size += 1
        self._tracked -= np.outer(self._tracked @ direction, direction)

    def _directions(self) -> Floats:
        """The residuals at unit length, so that every target counts by its relative error."""
        residuals = self._tracked[: self._targets]
        return np.asarray(residuals / (np.linalg.norm(residuals, axis=1)[:, None] + 1e-9))

    def caution(self) -> float:
        """Added to a feature's novelty: the worse the fit, the less a large weight is trusted."""
        unexplained = (self._tracked[: self._targets] ** 2).sum(axis=1) / self._energies
        return float(self._penalty * (1 + self._wariness / PENALTY * unexplained.min()))

    def _support(self, novel: Floats) -> Floats:
        """Each feature's squared overlap with the residuals, less what single stretches of time
        contribute alone: a feature that mends one event has probably just memorised it.
        """
        directions = self._directions()
        cuts = np.linspace(0, novel.shape[1], STRETCHES + 1).astype(int)
        parts = np.array([novel[:, a:b] @ directions[:, a:b].T for a, b in pairwise(cuts)])
        return (parts.sum(axis=0) ** 2 - (parts**2).sum(axis=0)).sum(axis=1)

    def _novel(self, features: Any) -> Floats:
        rows, basis = np.ascontiguousarray(features.T, np.float64), self._basis[: self._size]
        return np.asarray(rows - (rows @ basis.T) @ basis)

    def absorb(self, features: Any) -> None:
        """Add features, given as columns, unconditionally."""
        for feature in features.T:
            novel = self._novel(self._novel(feature[:, None]).T)[0]
            self._extend(novel / np.sqrt(novel @ novel + 1e-3 * len(novel)))

    def select(self, features: Any, count: int, finalists: int) -> tuple[Ints, Ints]:
        """Add the best `count` of some features. Returns them, and the runners-up in order."""
        caution = self.caution()
        probes = np.vstack([self._directions(), self._tracked[self._targets :]])
        overlaps = (probes.astype(np.float32) @ features.astype(np.float32)) ** 2
        promise = overlaps[: self._targets].sum(0) / (overlaps[self._targets :].sum(0) + caution)
        shortlist = np.argsort(-promise, kind="stable")[:finalists]
        novel = self._novel(features[:, shortlist])
        chosen: list[int] = []
        while True:
            energies = np.einsum("ij,ij->i", novel, novel) + self._penalty
            gains = self._support(novel) / (energies + caution)
            gains[chosen] = -np.inf
            if len(chosen) == count:
                return shortlist[chosen], shortlist[np.argsort(-gains, kind="stable")]
            chosen.append(best := int(gains.argmax()))
            direction = novel[best] / np.sqrt(energies[best])
            self._extend(direction)
            novel -= np.outer(novel @ direction, direction)
