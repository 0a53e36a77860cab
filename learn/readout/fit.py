"""Fitting a forecaster's integer readout."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bitpond.model import Gate, Readout
from bitpond.model.base.spec import Floats, Ints, signed_range
from bitpond.model.readout.spec import BIAS_BITS, SHIFT_BITS, WEIGHT_BITS

from .ridge import Moments, Ridge, round_weights

FULL_POWER = 2.0**30
"""Penalties are stated relative to this, the square of a full-scale state."""
PENALTIES = tuple(10.0**power for power in np.arange(-12, 2.5))
MAX_JUDGED_ROWS = 5000
SIGNIFICANCE = 2.0
"""Standard errors by which the neurons must beat a linear filter on the held-out rows."""
SLACK = 1.02
PENALTY_SLACK = 1.1


@dataclass(frozen=True)
class Choice:
    """How one output is fitted: on how many leading nodes, and with what penalty."""

    size: int
    penalty: float


@dataclass(frozen=True)
class IntegerFit:
    """One output of a `Readout`."""

    weights: Ints
    bias: int
    shift: int

    def outputs(self, states: Floats) -> Floats:
        """What the chip would make of each row."""
        return np.floor((states @ self.weights + self.bias) / 2**self.shift)

    def squared_errors(self, states: Floats, target: Floats) -> Floats:
        """What it would get wrong."""
        return np.asarray((self.outputs(states) - target) ** 2)


@dataclass(frozen=True)
class ReadoutFit:
    """A readout, how each output was fitted, and their mean log error on the held-out rows."""

    readout: Readout
    choices: list[Choice]
    held_out_loss: float
    moments: Moments
    gate: Gate = field(default_factory=Gate)


def fit_readout(
    batches: Iterable[tuple[Ints, Floats, Any]],
    linear_nodes: int,
    penalty: float | None = None,
    headroom: int = 0,
) -> ReadoutFit:
    """Fit to batches of (states, targets, whether each row is held out), in constant memory.

    Unless it is given, each output's penalty is the one whose integer weights do best on the
    held-out rows, as is the number of nodes used. Where the neurons do not clearly beat a filter on
    the first `linear_nodes` there, they get no weight. The last fit is on all rows.
    """
    shaping, judging, kept = Moments(0), Moments(0), []
    for states, targets, held_out in batches:
        shaping.features = judging.features = states.shape[1]
        shaping.add(states[~held_out], targets[~held_out])
        judging.add(states[held_out], targets[held_out])
        kept.append((states[held_out], targets[held_out]))
    states, targets = (np.concatenate(part) for part in zip(*kept, strict=True))
    stride = -(-len(states) // MAX_JUDGED_ROWS)
    states, targets, everything = (
        states[::stride].astype(float),
        targets[::stride],
        shaping + judging,
    )

    if penalty is None:
        penalties, plain = PENALTIES, _filters(everything, linear_nodes)
    else:
        penalties = (max(penalty, PENALTIES[0]),)
        plain = [Choice(shaping.features, penalties[0])] * targets.shape[1]
    tried = _held_out_errors(shaping, states, targets, penalties, plain)
    choices = list(map(_best, tried, plain)) if penalty is None else plain
    loss = np.mean([np.log(t[c].mean() + 1e-9) for t, c in zip(tried, choices, strict=True)])
    ridges = {p: Ridge(everything, p * FULL_POWER) for p in {choice.penalty for choice in choices}}
    readout = integer_readout([(ridges[c.penalty], c.size) for c in choices], headroom)
    return ReadoutFit(readout, choices, float(loss), everything)


def integer_readout(fits: list[tuple[Ridge, int]], headroom: int = 0) -> Readout:
    """The readout for each output's ridge and size, with so many bits spare above its weights."""
    return as_readout([integer_fit(r, m, size, headroom) for m, (r, size) in enumerate(fits)])


def as_readout(rounded: list[IntegerFit]) -> Readout:
    """The readout with these rows."""
    weights, biases, shifts = zip(*((f.weights, f.bias, f.shift) for f in rounded), strict=True)
    return Readout(weights=weights, biases=biases, shifts=shifts)


def filter_errors(moments: Moments, nodes: int) -> Floats:
    """[penalty, size - 1, target]: the expected error of a filter on the first nodes."""
    used = np.r_[:nodes, moments.features : len(moments.sums)]
    linear = Moments(nodes, moments.count, moments.sums[used], moments.products[np.ix_(used, used)])
    return np.array([Ridge(linear, p * FULL_POWER).expected_errors() for p in PENALTIES])


def _filters(moments: Moments, nodes: int) -> list[Choice]:
    errors = np.moveaxis(filter_errors(moments, nodes), 2, 0)
    best = (np.unravel_index(table.argmin(), table.shape) for table in errors)
    return [Choice(int(size) + 1, PENALTIES[index]) for index, size in best]


def _held_out_errors(
    shaping: Moments,
    states: Any,
    targets: Floats,
    penalties: tuple[float, ...],
    filters: list[Choice],
) -> list[dict[Choice, Floats]]:
    """For each output, the squared errors of its filter, and of each penalty at its best size."""
    tried: list[dict[Choice, Floats]] = [{} for _ in filters]
    for penalty in penalties:
        ridge = Ridge(shaping, penalty * FULL_POWER)
        for m, errors in enumerate(ridge.errors_by_size(states, targets).T):
            # A size that wins by a hair has won by luck, and more rows will favour the larger.
            size = int(np.flatnonzero(errors <= errors.min() * SLACK)[-1]) + 1
            for choice in {Choice(size, penalty), filters[m]}:
                if choice.penalty == penalty:
                    fit = integer_fit(ridge, m, choice.size)
                    tried[m][choice] = fit.squared_errors(states, targets[:, m])
    return tried


def _best(errors: dict[Choice, Floats], plain: Choice) -> Choice:
    least = min(squares.mean() for squares in errors.values())
    # Of fits that do about as well, the most heavily penalised is the safest on unusual input.
    close = (
        choice for choice, squares in errors.items() if squares.mean() <= least * PENALTY_SLACK
    )
    best = max(close, key=lambda choice: choice.penalty)
    gains = np.sqrt(errors[plain]) - np.sqrt(errors[best])
    return best if gains.mean() > SIGNIFICANCE * gains.std() / np.sqrt(len(gains)) + 1e-9 else plain


def integer_fit(ridge: Ridge, target: int, size: int, headroom: int = 0) -> IntegerFit:
    """One target's weights on the first nodes, at the finest scale that they fit."""
    weights, means, mean = (
        ridge.weights(target, size),
        ridge.feature_means,
        ridge.target_means[target],
    )
    largest = np.abs(weights).max() / 2 ** (WEIGHT_BITS - 1)
    largest = max(largest, abs(mean - weights @ means[:size]) / 2 ** (BIAS_BITS - 1), 1e-30)
    shift = int(
        np.clip(np.floor(-np.log2(1.05 * largest)) - headroom, 0, min(20, (1 << SHIFT_BITS) - 1))
    )
    rounded = np.zeros(len(means), np.int64)
    rounded[:size] = round_weights(weights * 2**shift, ridge.factor, WEIGHT_BITS)
    bias = (mean + 0.5) * 2**shift - 0.5 - rounded @ means  # so that the shift rounds to nearest
    return IntegerFit(rounded, int(np.clip(np.rint(bias), *signed_range(BIAS_BITS))), shift)
