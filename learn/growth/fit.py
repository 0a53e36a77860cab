"""A network on its training rows: its states, its errors, and its best readout."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.blas import dtrmm

from . import kernel
from .network import Network, Neurons, Reals
from .windows import SEEDS, Span, Windows

INERTIA = 0.1
FITTED_SHARE = 0.3
LEAST_PENALTY = 1e-11
TAP_PENALTY = 0.01
"""A filter on smooth signals needs large weights, so taps bear only this share of the penalty."""


@dataclass(frozen=True)
class Features:
    """What the readout weighs, [node, fitted row], and the factor of its penalised Gram matrix."""

    values: Reals
    penalties: Reals
    inertia: Any = 0.0
    """For each weight, a further penalty on moving it."""

    @cached_property
    def factor(self) -> Reals:
        """Upper triangular."""
        gram = sum(part @ part.T for part in self.parts())
        ridge = (self.penalties + self.inertia) * self.values.shape[1] + 1e-12 * np.diag(gram)
        return np.asarray(cholesky(gram + np.diag(ridge), check_finite=False))

    @cached_property
    def basis(self) -> Reals:
        """The features made orthonormal, but for the penalty. Single precision does from here."""
        inverse = solve_triangular(self.factor, np.eye(len(self.factor)), check_finite=False)
        parts = (dtrmm(1.0, inverse, part.T, side=1, overwrite_b=True).T for part in self.parts())
        return np.hstack([part.astype(np.float32) for part in parts])

    def parts(self, rows: int = 4096) -> Any:
        """The values in double precision, some rows at a time."""
        starts = range(0, self.values.shape[1], rows)
        return (self.values[:, start : start + rows].astype(float) for start in starts)

    def solve(self, wanted: Reals, prior: Reals, start: Any = 0.0) -> Reals:
        """The ridge weights [output, node] for some targets, shrunk towards `prior`."""
        overlaps = np.einsum("nt,mt->nm", self.values, wanted)
        pull = ((prior * self.penalties + start * self.inertia) * self.values.shape[1]).T
        return np.asarray(cho_solve((self.factor, False), overlaps + pull, check_finite=False).T)


@dataclass(frozen=True)
class Fit:
    """`outputs` is [output, row]. `penalty` weighs the readout's squared weights against error."""

    network: Network
    data: Windows
    penalty: float
    activity: kernel.Activity
    outputs: Reals

    @property
    def states(self) -> Reals:
        """[node, row]."""
        return self.activity.states

    @classmethod
    def of(cls, network: Network, data: Windows, penalty: float) -> "Fit":
        """Run a network with the readout that it has."""
        n, fed = network.neurons, network.fed
        given = data.tapped(network.taps)
        activity = _run(network, data, given, wanted=~fed[network.first :])
        outputs = _read(network.readout[:, ~fed], activity.states[~fed])
        if network.closed:
            picks = np.flatnonzero(fed[network.first :])
            shared = (n, picks, network.tables, data.ages, data.noise, activity)
            kernel.run_closed(*shared, network.echoes, network.readout[0], outputs[0])
        return cls(network, data, penalty, activity, outputs)

    @classmethod
    def forced(cls, network: Network, data: Windows, penalty: float) -> "Fit":
        """Fit a readout with the true past outputs in place of any fed back, then run with it."""
        activity = _run(network, data, data.tapped(network.taps))
        states = activity.states
        features = Features(states.take(data.fitted, axis=1), _penalties(network, penalty))
        readout = features.solve(data.targets[:, data.fitted], 0 * network.readout)
        network = replace(network, readout=readout)
        if network.closed:
            return cls.of(network, data, penalty)
        fit = cls(network, data, penalty, activity, _read(readout, states))
        vars(fit)["features"] = features
        return fit

    def moved(self, network: Network, share: float = 1.0) -> "Fit":
        """The fit of a similar network, with its best readout.

        In a closed loop that is the best for the loop as it is linearised here, which may be
        trusted for only a `share` of the way.
        """
        if not network.closed:
            return Fit.forced(network, self.data, self.penalty)
        known = (part[: network.first] for part in self.activity[:2])
        states = _run(network, self.data, *known).states
        features = Features(
            self.effects(states), _penalties(network, self.penalty), self._inertia(network)
        )
        wanted = self.effects(self.outputs.astype(np.float32)) + share * self.errors
        readout = features.solve(wanted, (1 - share) * network.readout, network.readout)
        return Fit.of(replace(network, readout=readout), self.data, self.penalty)

    def improved(self, network: Network) -> "Fit":
        """The same, but in a closed loop no further than does good."""
        trials = []
        for share in (1, 0.3, 0) if network.closed else (1,):
            trials.append(self.moved(network, share))
            if (trials[-1].costs < self.costs).all():
                break
        return min(trials, key=lambda trial: trial.costs.sum())

    def trial(self, candidates: Neurons) -> Reals:
        """[candidate, fitted row]: what a unit of readout weight on each would do."""
        network = self.network.extended(candidates)
        states = _run(network, self.data, self.states, self.activity.seen).states
        return self.effects(states[self.network.nodes :])

    def effects(self, signals: Reals) -> Reals:
        """How the fitted rows' outputs move if some signals are added to the readout's sum."""
        if self.network.closed:
            signals = kernel.through_loop(signals, self.loop_gains, self.data.ages)
        return signals.take(self.data.fitted, axis=1)

    def jacobian(self, free: np.ndarray, span: Span) -> Reals:
        """[output, value, row]: derivatives by the free values, over one window."""
        n, ages = self.network, self.data.ages[slice(*span)]
        run = (self.activity, span[0], ages, self.data.noise, np.ascontiguousarray(n.readout))
        return self._closed(kernel.jacobian(n.neurons, free, *run), span)

    def responses(self, neuron: int, nudges: Reals, span: Span) -> Reals:
        """[output, nudge, row]: what some small changes of a neuron's drive do, over one window."""
        changes = nudges * self.activity.slopes[neuron, slice(*span)]
        return self._closed(self._responses(self.network.first + neuron, changes, span), span)

    @cached_property
    def loop_gains(self) -> Reals:
        """[age, row]: the output's derivatives by its own past."""
        gains = [
            [self._responses(node, np.ones((1, b - a)), (a, b))[0] for a, b in self.data.spans]
            for node in self.network.echoes
        ]
        return np.asarray(np.block(gains) * (np.abs(self.outputs) < 1))

    def _responses(self, node: int, changes: Reals, span: Span) -> Reals:
        n, ages = self.network, self.data.ages[slice(*span)]
        run = (
            changes.astype(np.float32),
            self.activity,
            span[0],
            ages,
            np.ascontiguousarray(n.readout),
        )
        return kernel.responses(n.neurons, int(node), *run)

    def _closed(self, changes: Reals, span: Span) -> Reals:
        if not self.network.closed:
            return changes
        gains = np.ascontiguousarray(self.loop_gains[:, slice(*span)])
        return kernel.through_loop(changes[0], gains, self.data.ages[slice(*span)])[None]

    @cached_property
    def features(self) -> Features:
        """What the readout's weights act through."""
        penalties = _penalties(self.network, self.penalty)
        return Features(self.effects(self.states), penalties, self._inertia(self.network))

    def _inertia(self, network: Network) -> Any:
        """A linearised loop holds only for changes of its weights that are small beside 1/gain."""
        if not network.closed:
            return 0.0
        gain = 1 / (abs(1 - self.loop_gains.sum(axis=0).mean()) + 1e-3)
        return np.isin(np.arange(network.nodes), network.echoes) * INERTIA * self.costs[0] * gain**2

    @cached_property
    def errors(self) -> Reals:
        """[output, fitted row]: the targets less the outputs."""
        return (self.data.targets - self.outputs).take(self.data.fitted, axis=1)

    @cached_property
    def residual(self) -> Reals:
        """What is left of the errors once the readout has done all that it can."""
        if not self.network.closed:
            return self.errors
        step = self.features.solve(self.errors, -self.network.readout)
        return np.asarray(self.errors - _read(step, self.features.values))

    @cached_property
    def costs(self) -> Reals:
        """For each output, the mean squared error plus the penalty."""
        penalties = self.network.readout**2 @ _penalties(self.network, self.penalty)
        return np.asarray(np.mean(self.errors**2, axis=1) + penalties + self.data.floor)

    @cached_property
    def independent_rows(self) -> float:
        """What the fitted rows are worth: errors that persist from row to row count as one."""
        errors, worst = self.errors, 1.0
        for length in (4, 16, 64):
            if blocks := errors.shape[1] // length * (errors.shape[1] >= 8 * length):
                sums = errors[:, : blocks * length].reshape(len(errors), blocks, length).sum(axis=2)
                worst = max(worst, np.mean(np.mean(sums**2, axis=1) / self.costs) / length)
        return float(errors.shape[1] / worst)

    @cached_property
    def judged_loss(self) -> float:
        """The mean log squared error on the held-out rows, steadied by a share of the fitted."""
        errors = (self.data.targets - self.outputs).take(self.data.held_out, axis=1)
        held_out = np.log(np.mean(errors**2, axis=1) + self.data.floor).mean()
        return float((1 - FITTED_SHARE) * held_out + FITTED_SHARE * np.log(self.costs).mean())


def _penalties(network: Network, penalty: float) -> Reals:
    shares = np.repeat([TAP_PENALTY, 0, 1], [len(network.taps), 1, network.neurons.size])
    return np.asarray(shares * penalty + LEAST_PENALTY)


def _read(readout: Reals, states: Reals) -> Reals:
    return np.asarray(np.einsum("mn,nt->mt", readout, states))


def _run(
    network: Network, data: Windows, known: Reals, seen: Reals | None = None, wanted: Any = True
) -> kernel.Activity:
    """The activity of the `wanted` neurons among those after the `known` nodes."""
    n, step = network.neurons, np.float32(network.resolution)
    states = np.empty((network.nodes, len(data.ages)), np.float32)
    slopes = np.empty((n.size, len(data.ages)), np.float32)
    activity = kernel.Activity(
        states, np.empty_like(states) if step else states, slopes, float(step) / 12**0.5
    )
    states[: len(known)] = known
    if (
        step and seen is None
    ):  # steps that vary with the seeds keep weights from learning the errors
        step = step * np.float32(0.9 + 0.2 * n.seeds[:1].sum() / SEEDS)
        seen = (np.floor(known / step) + 0.5) * step
    if step:
        activity.seen[: len(known)] = seen
    picks = np.flatnonzero(wanted & (np.arange(network.first, network.nodes) >= len(known)))
    kernel.run(n, picks, network.tables, data.ages, data.noise, activity)
    return activity
