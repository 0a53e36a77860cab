"""Growing a reservoir for its task, by orthogonal least squares.

Each round runs a few hundred candidate neurons bit-exactly on the states so far, and keeps those
that most reduce the readout's residual. A neuron reads only earlier nodes and, weakly, itself, so
the network always forgets its initial state.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitpond.model import Reservoir
from bitpond.model.activation import activation_tables
from bitpond.model.arithmetic import Arithmetic
from bitpond.model.runner import reservoir_states
from bitpond.model.spec import Floats, Ints

from .candidates import ACTIVATIONS, Proposer, Sketches
from .lesson import Lesson
from .readout import FULL_POWER
from .wiring import delay_line, delay_reservoir

ROUNDS = 180
CANDIDATES = 200
VARIATIONS = 48
FINALISTS = 40
PROBES = 64
SKETCH_ROWS = 32
PENALTY = 1e-9
CAUTION = 0.04
MAX_ROWS = 10_000


class Residual:
    """What a linear readout of the features so far leaves unexplained."""

    def __init__(self, targets: Floats, capacity: int, rng: np.random.Generator) -> None:
        count = len(targets)
        self._basis, self._size = np.zeros((capacity + 1, count)), 0
        self._penalty = PENALTY * FULL_POWER * count
        # Random directions, kept orthogonal to the basis, cheaply estimate what is new in a feature.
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

    def _caution(self) -> float:
        """Added to what is new in a feature. The worse the fit, the less a large weight is trusted."""
        unexplained = (self._tracked[: self._targets] ** 2).sum(axis=1) / self._energies
        return float(self._penalty * (1 + CAUTION / PENALTY * unexplained.min()))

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
        caution = self._caution()
        probes = np.vstack([self._directions(), self._tracked[self._targets :]])
        overlaps = (probes.astype(np.float32) @ features.astype(np.float32)) ** 2
        promise = overlaps[: self._targets].sum(0) / (overlaps[self._targets :].sum(0) + caution)
        shortlist = np.argsort(-promise, kind="stable")[:finalists]
        novel, chosen = self._novel(features[:, shortlist]), []
        while True:
            energies = np.einsum("ij,ij->i", novel, novel) + self._penalty
            gains = ((novel @ self._directions().T) ** 2).sum(axis=1) / (energies + caution)
            gains[chosen] = -1
            if len(chosen) == count:
                return shortlist[chosen], shortlist[np.argsort(-gains, kind="stable")]
            chosen.append(best := int(gains.argmax()))
            direction = novel[best] / np.sqrt(energies[best])
            self._extend(direction)
            novel -= np.outer(novel @ direction, direction)


def grow(
    arithmetic: Arithmetic,
    lesson: Lesson,
    neurons: int,
    rng: np.random.Generator,
    depth: int,
    fan_in: int,
    progress: Callable[[float], None],
) -> Reservoir:
    """A reservoir of `neurons` neurons, the first of which are a delay line of `depth` steps."""
    channels, tables = lesson.rows.shape[1], activation_tables(ACTIVATIONS)
    shaping = np.flatnonzero(lesson.scored & ~lesson.held_out)
    size, nodes = channels * (depth + 1), channels + neurons
    states = np.zeros((len(lesson.rows), nodes), np.int16, order="F")
    line = delay_reservoir(arithmetic, channels, depth)
    states[:, :size] = reservoir_states(line, lesson.rows, lesson.marks)[:, :size]
    residual = Residual(lesson.targets[shaping], nodes, rng)
    residual.absorb(states[shaping, :size])

    def run(candidates: dict[str, Any]) -> Ints:
        """The candidates' states, from a reservoir whose inputs are the nodes that they read."""
        sources = candidates["sources"]
        read = np.unique(sources[sources < size])
        renumbered = np.where(
            sources < size, read.searchsorted(sources), sources - size + len(read)
        )
        fields = candidates | {"sources": renumbered, "delays": [], "tables": tables}
        trial = Reservoir(arithmetic=arithmetic, channels=len(read), **fields)
        return reservoir_states(trial, states[:, read], lesson.marks)[:, len(read) :]

    proposer = Proposer(arithmetic, channels, depth, fan_in, rng)
    per_round = -(-(nodes - size) // ROUNDS)
    count = min(CANDIDATES + 4 * (per_round - 1), 1024 // fan_in - VARIATIONS // 2)
    runners_up: Sketches | None = None
    kept: list[dict[str, Any]] = []
    while size < nodes:
        sketches = proposer.fresh(max(count - VARIATIONS, per_round), size)
        if runners_up:
            sketches += runners_up[:8] + proposer.variations(runners_up, VARIATIONS - 8, size)
        candidates = proposer.realise(sketches, states[:, :size], rng.choice(shaping, PROBES))
        outputs = run(candidates)
        wanted = min(per_round, nodes - size)
        chosen, ranking = residual.select(outputs[shaping], wanted, FINALISTS + 2 * wanted)
        places = size + np.arange(wanted)
        winners = {name: values[chosen] for name, values in candidates.items()}
        winners["sources"] = np.where(
            winners["sources"] < size, winners["sources"], places[:, None]
        )
        kept.append(winners)
        states[:, places], runners_up, size = outputs[:, chosen], sketches[ranking], size + wanted
        progress(size / nodes)
    fields = {name: np.concatenate([winners[name] for winners in kept]) for name in kept[0]}
    delays = delay_line(channels, depth)
    return Reservoir(
        arithmetic=arithmetic, channels=channels, delays=delays, tables=tables, **fields
    )
