"""STDP, compiled."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bitpond.model.base.errors import InputError
from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.bitstream import lfsr
from bitpond.model.network.definition import ONE
from bitpond.model.network.plan import Plan
from bitpond.model.network.tables import tabulate

from .spec import GATE_SEED, RANDOM_BITS, SPIKE_SEED, Stdp, SynapseSpec


class Spiking(NamedTuple):
    """The rule's chances, what its two LFSRs draw, and how far each has got."""

    chances: Ints
    draws: Ints
    drawn: Ints
    spikes: Ints
    traces: Ints


def spiking(rule: Stdp | None, nodes: int) -> Spiking:
    """The state of so many spiking nodes, at reset. Without a rule, there are no chances."""
    chances, draws = (rule.chances(), _draws()) if rule else (np.zeros((2, 0), np.int64),) * 2
    return Spiking(chances, draws, *(np.zeros(size, np.int64) for size in (2, nodes, nodes)))


@cache
def _draws() -> Ints:
    periods = [lfsr(RANDOM_BITS, seed, with_zero=False) for seed in (SPIKE_SEED, GATE_SEED)]
    return np.array(
        [period[np.arange(len(period)) * RANDOM_BITS % len(period)] for period in periods]
    )


@inlined
def draw(s: Spiking, which: int) -> int:
    """The next number of the spike LFSR (0) or the gate LFSR (1)."""
    at = s.drawn[which]
    s.drawn[which] = (at + 1) % s.draws.shape[1]
    return s.draws[which, at]


@inlined
def fire(s: Spiking, node: int, spike: Any) -> None:
    """Move a node on by a step, in which it spikes or not."""
    s.traces[node] = s.chances.shape[1] - 1 if s.spikes[node] else max(s.traces[node] - 1, 0)
    s.spikes[node] = spike


@inlined
def change(s: Spiking, pre: int, post: int, gate: int) -> int:
    """What the rule does to the synapse between two nodes in this step: -1, 0 or 1."""
    up = s.spikes[post] * (gate < s.chances[0, s.traces[pre]])
    return up - s.spikes[pre] * (gate < s.chances[1, s.traces[post]])


@inlined
def forget(s: Spiking) -> None:
    """Return to reset."""
    s.drawn[:] = 0
    s.spikes[:] = 0
    s.traces[:] = 0


def run_synapse(synapse: SynapseSpec, pre: Ints, post: Ints) -> tuple[Ints, Ints]:
    """See `Synapse.run`."""
    if np.shape(pre) != np.shape(post) or np.ndim(pre) != 1:
        raise InputError("pre and post must be two spike trains of one length")
    trains = np.array([pre, post], bool)
    return _synapse(spiking(synapse.rule, 2), trains, synapse.weight, synapse.low, synapse.high)


@compiled
def _synapse(s: Spiking, trains: Any, weight: int, low: int, high: int) -> Any:
    passed, weights = np.zeros(trains.shape[1], np.int64), np.zeros(trains.shape[1], np.int64)
    for t in range(trains.shape[1]):
        fire(s, 0, trains[0, t])
        fire(s, 1, trains[1, t])
        passed[t] = trains[0, t] and draw(s, 0) >> RANDOM_BITS - 8 < weight
        weights[t] = weight = min(max(weight + change(s, 0, 1, draw(s, 1)), low), high)
    return passed, weights


@compiled
def adapt_synapses(p: Plan, rivals: Ints, s: Spiking, states: Ints, frozen: bool) -> None:
    """One step of STDP in a reservoir, whose plan is changed in place; see `Forecaster`.

    `rivals` holds the sources of each neuron's last two synapses, or -1 for one with no lag.
    """
    for node in range(p.nodes):
        fire(s, node, draw(s, 0) < states[node] + ONE)
    first = p.nodes - len(p.taps)
    for node in range(p.channels, p.nodes):
        gate, i = draw(s, 1), node - first
        if frozen or i < 0 or min(rivals[i, 0], rivals[i, 1]) < 0:
            continue
        lead = change(s, rivals[i, 0], node, gate) - change(s, rivals[i, 1], node, gate)
        winner, loser = (-2, -1) if lead > 0 else (-1, -2)
        if lead and abs(p.weights[i, loser]) > 1:
            p.weights[i, winner] += -1 if p.weights[i, winner] < 0 else 1
            p.weights[i, loser] -= np.sign(p.weights[i, loser])
            if len(p.counts):
                tabulate(p.overlaps, p.weights[i], p.counts[i])
