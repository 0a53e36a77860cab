"""Finding inputs that take the model to rare places."""

from collections.abc import Callable

import numpy as np

from bitpond.model import Core, Mark, Trace, engine_of
from bitpond.model.base.spec import Ints, signed_range

from .patterns import stimulus

FROZEN = Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT
ROUNDS, FIRST_ROUNDS = 40, 3
CLOCK_BUDGET = 30_000_000
"""The model runs at most as many rows as the chip would in these clocks: under a second's worth."""


def nearest(core: Core, length: int, distances: Callable[[Trace], Ints]) -> list[tuple[int, Ints]]:
    """For each of some goals, the least distance that was reached, and the rows that lead there.

    `distances` gives one for each row and goal. The search draws sequences of a `length` from
    reset, and then climbs from each goal's best.
    """
    rng, model, ports = np.random.default_rng(0), core.model(), core.ports
    size = int(np.clip(CLOCK_BUDGET // engine_of(core).rough_clocks() // ROUNDS // length, 2, 256))
    best: dict[int, tuple[int, int, Ints]] = {}
    for turn in range(ROUNDS):
        if turn < FIRST_ROUNDS:
            drawn = stimulus(ports, size * length, turn)[0].reshape(size, length, -1)
            tried: Ints = drawn >> rng.integers(0, 1 + 3 * turn, (size, 1, 1))
        elif not (parents := [rows for distance, _, rows in best.values() if distance]):
            break
        else:
            tried = _varied(np.array(parents)[rng.integers(len(parents), size=size)], rng)
            tried = tried.clip(*signed_range(ports.input_bits))
        marks = np.tile(frozen_sequence(length), size)
        trace = model.run(tried.reshape(size * length, -1), marks, states=True)
        for goal, column in enumerate(distances(trace).T):
            step, sequence = divmod(int(column.reshape(size, length).T.argmin()), size)
            reached = int(column.min()), step + 1, tried[sequence]
            best[goal] = min(reached, best.get(goal, reached), key=lambda found: found[0])
    return [(distance, rows[:steps]) for distance, steps, rows in best.values()]


def frozen_sequence(length: int) -> Ints:
    """The marks of one sequence that teaches nothing."""
    marks = np.full(length, FROZEN, np.uint8)
    marks[-1:] = FROZEN | Mark.END_SEQUENCE
    return marks


def _varied(parents: Ints, rng: np.random.Generator) -> Ints:
    """Each with noise of its own size, on its own share of words, and perhaps an offset."""
    each = (len(parents), 1, 1)
    changed = rng.random(parents.shape) < rng.random(each) ** 2
    noise = np.where(rng.random(each) < 0.75, rng.normal(size=parents.shape) * changed, 1)
    sizes = 2 ** rng.uniform(0, 15, each) * rng.choice([-1, 1], (*each[:2], parents.shape[2]))
    return parents + np.rint(noise * sizes).astype(np.int64)
