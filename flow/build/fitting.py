"""Finding the most lanes that fit a board, and the fastest clock that they meet."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from bitpond.boards.build import DoesNotFit, Placement, place
from bitpond.boards.catalog import Board
from bitpond.boards.estimate import best_fit
from bitpond.boards.families.family import RESOURCES
from bitpond.boards.top import Timing
from bitpond.flow.progress import Progress
from bitpond.model import Engine, ToolError

MISSES = 4
NEAR_MISS, WORTH_A_PASS = 0.9, 1.12
HOPELESS = 1.15
"""A design estimated at this much more than the chip has is refused without trying."""
PARALLEL_ADVICE = (
    "train with --engine parallel and this --board, or use fewer --lanes or --samples-per-clock, "
    "or --engine serial"
)


@dataclass(frozen=True)
class Fit:
    """A placement that meets its clock, and the folder that holds it."""

    placement: Placement
    timing: Timing
    engine: Engine[Any]
    folder: Path


def affordable(engines: list[Engine[Any]], board: Board) -> list[Engine[Any]]:
    """Those up to the largest that the estimate says fits. It refuses what cannot."""
    likely, guess = best_fit(engines, board)
    for resource, available in zip(RESOURCES, board.family().capacity, strict=True):
        if (needed := getattr(guess, resource)) > HOPELESS * available:
            advice = PARALLEL_ADVICE if likely.name == "parallel" else None
            raise DoesNotFit(board, resource, f"about {needed:,}", available, advice)
    return engines[: engines.index(likely) + 1]


def fit(
    engines: list[Engine[Any]],
    board: Board,
    clocks: list[Timing],
    work: Path,
    progress: Progress,
) -> Fit:
    """From the estimate, step down through lanes and clocks, or up a clock if there is room."""
    choices = affordable(engines, board)
    timing = _at_most(clocks, best_fit(choices, board)[1].clock_mhz) or clocks[-1]
    met, misses = None, 0
    for attempt in count():
        (folder := work / str(attempt)).mkdir()
        try:
            placement = place(choices[-1], board, timing, misses + 1, folder, progress)
        except DoesNotFit:
            if len(choices) == 1:
                raise
            choices.pop()
            continue
        if placement.fmax_mhz >= timing.mhz:
            faster = _at_most(clocks, 0.96 * placement.fmax_mhz)
            if met or misses or not faster or faster.mhz < WORTH_A_PASS * timing.mhz:
                return Fit(placement, timing, choices[-1], folder)
            met, timing = Fit(placement, timing, choices[-1], folder), faster
            continue
        misses += 1
        if misses == 1 and placement.fmax_mhz > NEAR_MISS * timing.mhz:
            continue  # another seed may well make it
        slower = _at_most(clocks, placement.fmax_mhz * (1 - 0.02 * misses))
        if not slower or misses == MISSES or (met and slower.mhz < WORTH_A_PASS * met.timing.mhz):
            break
        timing = slower
    if met:
        return met
    raise ToolError(
        f"the design misses its {timing.mhz:g} MHz clock: it reaches "
        f"{placement.fmax_mhz:g} MHz. Ask for a lower --clock, or for none"
    )


def _at_most(clocks: list[Timing], mhz: float) -> Timing | None:
    return next((timing for timing in clocks if timing.mhz <= mhz), None)
