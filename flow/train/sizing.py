"""Training the largest design that a board holds."""

from collections.abc import Callable
from typing import Any

from bitpond.boards.catalog import Board
from bitpond.boards.estimate import CROWDED, estimate
from bitpond.boards.top import LINK_CELLS
from bitpond.model import InputError

ATTEMPTS = 8
ENVELOPE_MULTIPLIERS = 2
CELLS_PER_NEURON = 120
"""No parallel neuron is smaller, which spares a first fit that is far too large."""


def fit_to_board(
    estimator: Any, fit: Callable[[], object], board: Board, samples_per_clock: int = 1
) -> None:
    """Fit an estimator with no more than its neurons, and fewer until the estimate says it fits."""
    capacity = board.family().capacity
    if getattr(estimator, "engine", None) == "parallel":
        dsps = max(capacity[2] // samples_per_clock - ENVELOPE_MULTIPLIERS, 0)
        most = 20 + capacity[0] // samples_per_clock // CELLS_PER_NEURON
        products = dsps if estimator.products is None else min(estimator.products, dsps)
        estimator.set_params(products=products, n_neurons=min(estimator.n_neurons, most))
    for _ in range(ATTEMPTS):
        fit()
        design = estimator.design_
        engine = design.engine_for(samples_per_clock=samples_per_clock)
        lanes = engine.lane_counts()[-1] if design.engine else None
        cost = estimate(design.core, board, lanes, engine.name, samples_per_clock)
        if cost.fits:
            return
        shares = [
            (CROWDED * capacity[0] - LINK_CELLS) / (cost.logic_cells - LINK_CELLS),
            capacity[1] / max(cost.block_rams, 1),
            capacity[2] / cost.dsps if cost.dsps else 1,
        ]
        r = design.core.reservoir
        active = r.nodes - r.linear_nodes or r.neurons
        fewer = min(r.neurons, estimator.n_neurons) - max(round(active * (1 - min(shares))), 1)
        if fewer < 1:
            break
        estimator.set_params(n_neurons=fewer)
    raise InputError(
        f"no size of this design was found to fit the {board.name}: with {r.neurons} neurons it "
        f"needs about {cost.logic_cells:,} logic cells, {cost.block_rams} block RAMs and "
        f"{cost.dsps} DSP blocks"
    )
