"""A mixture of readouts: choosing its gate, and fitting each expert near the single readout."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bitpond.model import Gate, Readout
from bitpond.model.base.spec import Floats, Ints

from .fit import (
    FULL_POWER,
    MAX_JUDGED_ROWS,
    PENALTIES,
    Choice,
    IntegerFit,
    ReadoutFit,
    as_readout,
    integer_fit,
)
from .ridge import Moments, Ridge

GATE_CANDIDATES = 48
GATE_FEATURES = 200
GATE_ROWS = 4000
GATE_PENALTY = 1e-5
MIN_EXPERT_ROWS = 20


def experts_of(gate: Gate, states: Ints) -> Ints:
    """The expert that a gate picks for each row."""
    return (states[:, list(gate.nodes)] > gate.thresholds) @ (1 << np.arange(len(gate.nodes)))


def choose_gate(states: Ints, targets: Floats, single: Readout, experts: int) -> Gate:
    """Split at one node's median after another, each time where experts then fit best."""
    stride = -(-len(states) // GATE_ROWS)
    states, targets = states[::stride], targets[::stride]
    misses = targets - (states @ single.weights.T + single.biases) / 2.0**single.shifts
    misses /= misses.std(axis=0) + 1e-9
    features = states[:, :: -(-states.shape[1] // GATE_FEATURES)]
    medians = np.median(states, axis=0).astype(int).tolist()
    # The inputs and the first neurons are the likeliest to tell regimes apart.
    nodes = np.unique(np.geomspace(1, states.shape[1], 2 * GATE_CANDIDATES).astype(int) - 1)

    def error(gate: Gate) -> float:
        picked, total = experts_of(gate, states), 0.0
        for expert in np.unique(picked):
            x, y = features[picked == expert], misses[picked == expert]
            moments = Moments(x.shape[1]).add(x, y)
            ridge = Ridge(moments, GATE_PENALTY * FULL_POWER * len(states) / len(x))
            total += len(x) * ridge.unexplained().sum()
        return total

    gate = Gate()
    while gate.experts < experts:
        larger = (
            Gate(nodes=(*gate.nodes, n), thresholds=(*gate.thresholds, medians[n]))
            for n in nodes.tolist()
        )
        gate = min(larger, key=error)
    return gate


def fit_mixture(
    batches: Iterable[tuple[Ints, Floats, Any]], gate: Gate, single: ReadoutFit
) -> ReadoutFit:
    """Ridge regression for each expert, drawn towards the single readout and not towards 0.

    How strongly is chosen on the held-out rows. An expert with few rows, and an output that the
    mixture does not improve there, keep the single readout.
    """
    nodes, kept = single.moments.features, []
    shaping, judging = ([Moments(nodes) for _ in range(gate.experts)] for _ in range(2))
    for states, targets, held_out in batches:
        picked = experts_of(gate, states)
        for expert in range(gate.experts):
            for moments, rows in [(shaping, ~held_out), (judging, held_out)]:
                chosen = rows & (picked == expert)
                moments[expert].add(states[chosen], targets[chosen])
        kept.append((states[held_out], targets[held_out]))
    stride = -(-sum(len(states) for states, _ in kept) // MAX_JUDGED_ROWS)
    states, targets = (np.concatenate(part)[::stride] for part in zip(*kept, strict=True))
    picked, pulls = experts_of(gate, states), (None, *PENALTIES[2:-2])

    trial, errors = _Experts(shaping, single.choices), np.zeros((len(pulls), targets.shape[1]))
    for index, pull in enumerate(pulls):
        for expert, fits in enumerate(trial.fits(pull)):
            x, y = states[picked == expert].astype(float), targets[picked == expert]
            errors[index] += [fit.squared_errors(x, y[:, m]).sum() for m, fit in enumerate(fits)]
    final = _Experts([a + b for a, b in zip(shaping, judging, strict=True)], single.choices)
    best = errors.argmin(axis=0).tolist()
    fitted = {index: final.fits(pulls[index]) for index in set(best)}
    rows = [fitted[index][e][m] for e in range(gate.experts) for m, index in enumerate(best)]
    return replace(single, readout=as_readout(rows), gate=gate)


class _Experts:
    """Each expert's rows, and the single readout that all of them together give."""

    def __init__(self, moments: list[Moments], choices: list[Choice]) -> None:
        self._moments, self._whole = moments, sum(moments[1:], moments[0])
        self._prior, self._single = np.zeros((self._whole.features, len(choices))), []
        for m, choice in enumerate(choices):
            ridge = Ridge(self._whole, choice.penalty * FULL_POWER)
            self._prior[: choice.size, m] = ridge.weights(m, choice.size)
            self._single.append(integer_fit(ridge, m, choice.size))

    def fits(self, pull: float | None) -> list[list[IntegerFit]]:
        """[expert][output]. With no `pull`, each is the single readout."""
        fits = []
        for moments in self._moments:
            if pull is None or moments.count < MIN_EXPERT_ROWS:
                fits.append(self._single)
                continue
            ridge = Ridge(
                moments, pull * FULL_POWER * self._whole.count / moments.count, self._prior
            )
            fits.append([integer_fit(ridge, m, moments.features) for m in range(len(self._single))])
        return fits
