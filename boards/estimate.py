"""What a build would give, in a millisecond."""

from dataclasses import dataclass
from typing import Any

from bitpond.model import Core, Engine, engine_of
from bitpond.model.engines.footprint import Footprint

from .catalog import Board
from .families.family import Family
from .top import link_buffers

CROWDED = 0.92
"""Beyond this share of the logic cells, a design may well fail to route."""


@dataclass(frozen=True)
class Estimate:
    """A build's figures, link included, under the names that its manifest has."""

    lanes: int
    logic_cells: int
    block_rams: int
    dsps: int
    clock_mhz: float
    samples_per_second: int
    fits: bool
    engine: str = "serial"


def estimate(
    core: Core,
    board: Board,
    lanes: int | None = None,
    engine: str = "serial",
    samples_per_clock: int = 1,
) -> Estimate:
    """The figures at the given lanes, or at the most that fit, as `build` would choose."""
    return best_fit(choices(engine_of(core, lanes, engine, samples_per_clock), lanes), board)[1]


def choices(engine: Engine[Any], lanes: int | None) -> list[Engine[Any]]:
    """The engines that a build may pick from, the smallest first."""
    counts = engine.lane_counts() if lanes is None else [lanes]
    return [engine if count == engine.lanes else engine.with_lanes(count) for count in counts]


def best_fit(engines: list[Engine[Any]], board: Board) -> tuple[Engine[Any], Estimate]:
    """The largest that should fit, or else the smallest, with its figures."""
    family, link = board.family(), link_buffers(engines[0], board).link_footprint()
    for engine in engines[::-1]:
        if (guess := _estimate(engine, link, family)).fits:
            break
    return engine, guess


def _estimate(engine: Engine[Any], link: Footprint, family: Family) -> Estimate:
    footprint = engine.footprint() + engine.burst_footprint() + link
    used, (cells, rams, dsps) = family.usage(footprint), family.capacity
    fits = used[0] <= CROWDED * cells and used[1] <= rams and used[2] <= dsps
    mhz = family.likely_mhz(footprint)
    rate = mhz * 1e6 * engine.samples_per_clock / engine.rough_clocks()
    return Estimate(engine.lanes, *used, mhz, round(rate), fits, engine.name)
