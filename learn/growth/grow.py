"""Growing a reservoir for its task, by orthogonal least squares.

Each round runs a few hundred candidate neurons bit-exactly on the states so far, and keeps those
that most reduce the readout's residual. A neuron reads only earlier nodes and, weakly, itself, so
the network forgets its initial state.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitpond.learn.network.wiring import delay_line, delay_reservoir
from bitpond.learn.training_set import TrainingSet
from bitpond.model import Reservoir
from bitpond.model.base.spec import Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.activation import activation_tables
from bitpond.model.network.spec import MAX_CHANNELS

from .candidates import ACTIVATIONS, Proposer, Sketches
from .pruning import prune
from .residual import Residual

ROUNDS = 185
CANDIDATES = 200
VARIATIONS = 48
FINALISTS = 40
PROBES = 64
SURPLUS, MAX_SURPLUS = 1.0, 200
WARINESS = {"stochastic": 0.04, "fixed": 0.005}
"""How much growth shuns neurons that need large readout weights, which amplify stream noise."""
MAX_ROWS = 10_000


def grow(
    proposer: Proposer,
    training: TrainingSet,
    neurons: int,
    surplus: float,
    progress: Callable[[float], None],
) -> Reservoir:
    """A reservoir of `neurons` neurons, the first of which are the proposer's delay line.

    A `surplus` share more are grown, and then pruned away.
    """
    arithmetic, channels, depth, rng = (
        proposer.arithmetic,
        proposer.channels,
        proposer.depth,
        proposer.rng,
    )
    tables = activation_tables(ACTIVATIONS)
    shaping = np.flatnonzero(training.scored & ~training.held_out)
    size, nodes = (
        channels * (depth + 1),
        channels + neurons + min(int(surplus * (neurons - channels * depth)), MAX_SURPLUS),
    )
    states = np.zeros((len(training.rows), nodes), np.int16, order="F")
    line = delay_reservoir(arithmetic, channels, depth)
    states[:, :size] = reservoir_states(line, training.rows, training.marks)[:, :size]
    residual = Residual(training.targets[shaping], nodes, WARINESS[arithmetic.kind], rng)
    residual.absorb(states[shaping, :size])

    def run(candidates: dict[str, Any]) -> Ints:
        """The candidates' states, from a reservoir whose inputs are the nodes that they read."""
        sources = candidates["sources"]
        read = np.unique(sources[sources < size])
        renumbered = np.where(
            sources < size, read.searchsorted(sources), sources - size + len(read)
        )
        shared: dict[str, Any] = {
            "arithmetic": arithmetic,
            "channels": len(read),
            "delays": [],
            "tables": tables,
        }
        trial = Reservoir(**candidates | shared | {"sources": renumbered})
        return reservoir_states(trial, states[:, read], training.marks)[:, len(read) :]

    per_round = min(-(-(nodes - size) // ROUNDS), 16)
    count = min(CANDIDATES + 4 * (per_round - 1), MAX_CHANNELS // proposer.fan_in)
    runners_up: Sketches | None = None
    kept: list[dict[str, Any]] = []
    while size < nodes:
        sketches = proposer.fresh(count - VARIATIONS, size)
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
    penalty = residual.caution() / len(shaping)
    fields = prune(fields, states[shaping], training.targets[shaping], penalty, channels + neurons)
    delays = delay_line(channels, depth)
    return Reservoir(
        arithmetic=arithmetic, channels=channels, delays=delays, tables=tables, **fields
    )
