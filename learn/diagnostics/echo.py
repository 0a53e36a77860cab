"""The echo state property: whether a reservoir forgets the state that it started in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from bitpond.model import Core, Mark, Reservoir, spectral_radius
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.activation import SEGMENT_BITS
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.network.matrices import recurrent_matrix

FROZEN = Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT
COUNT_BITS = 8
STEPS, LEAD_IN, STARTS = 2000, 100, 6
TOLERANCE = 4


@dataclass(frozen=True)
class EchoState:
    """`gaps` is how far runs from different initial states lie apart at each step, at the worst
    neuron, and `lasting_gap` is the worst neuron's mean over the last quarter.

    Both are in counts: 256ths of a state's range, or the arithmetic's own steps if those are
    coarser. The two figures of the weights are None for a design with no recurrent matrix.
    """

    gaps: Floats
    lasting_gap: float
    tolerance: float
    spectral_radius: float | None
    largest_singular_value: float | None

    @property
    def converges(self) -> bool:
        """Whether the runs end up within the tolerance of each other."""
        return self.lasting_gap <= self.tolerance

    @property
    def settles_after(self) -> int | None:
        """The first step at which they are, if they do."""
        close = np.flatnonzero(self.gaps <= self.tolerance)
        return int(close[0]) if self.converges and len(close) else None


def echo_state(core: Core, rows: Ints, tolerance: float = TOLERANCE) -> EchoState:
    """Drive a core to several states, and then run the same input rows from each."""
    rng, shape = np.random.default_rng(0), (LEAD_IN, core.ports.input_words)
    rows, reservoir = np.resize(rows, (STEPS, shape[1])), getattr(core, "reservoir", None)
    extremes = rng.choice([-1, 1], shape[1]) * (2**15 - 1)
    lead_ins = [np.broadcast_to(sign * extremes, shape) for sign in (1, -1)]
    lead_ins += [rng.integers(-(2**15), 2**15, shape) for _ in range(STARTS - 2)]
    low, high = (np.full((STEPS, core.ports.states), end, np.int32) for end in (2**15, -(2**15)))
    for lead_in in lead_ins:
        states = frozen_states(core, np.vstack([lead_in, rows]))[LEAD_IN:]
        low, high = np.minimum(low, states), np.maximum(high, states)
    figures: Any = (None, None)
    bits = COUNT_BITS
    if isinstance(reservoir, Reservoir):
        figures = spectral_radius(reservoir), largest_singular_value(reservoir)
        bits = min(bits, reservoir.arithmetic.operand_bits)
    gaps = (high - low) / 2 ** (STATE_BITS - bits)
    lasting = float(gaps[-STEPS // 4 :].mean(axis=0).max())
    return EchoState(gaps.max(axis=1), lasting, tolerance, *figures)


def frozen_states(core: Core, rows: Ints) -> Ints:
    """The states for rows run as one sequence, with nothing learning."""
    return core.model().run(rows, np.full(len(rows), FROZEN), states=True).states


def largest_singular_value(reservoir: Reservoir) -> float:
    """A bound on how much a step can stretch a difference of states. Below 1, all input is echoed.

    It leaves out a delay line on the inputs, which forgets by itself, and allows for the steepest
    slope of the tables.
    """
    r = reservoir
    if ((r.lags == 0) & (r.sources >= r.channels)).any():  # paths may cancel at one slope only
        r = r.replace(weights=np.abs(r.weights))
    line = len(r.delays) if (r.delays < np.arange(r.channels, r.first_active)).all() else 0
    matrix = recurrent_matrix(r)[line:, line:]
    if min(matrix.shape) < 3 or not matrix.any():
        stretch = np.linalg.svd(matrix[matrix.any(axis=1)], compute_uv=False).max(initial=0)
    else:
        stretch = svds(csr_array(matrix), 1, return_singular_vectors=False, random_state=0)[0]
    return float(stretch * max(np.abs(np.diff(r.tables)).max() / 2**SEGMENT_BITS, 1))
