"""What a build would give, in a millisecond."""

from dataclasses import dataclass

from bitpond.model import Core, engine_of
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


def estimate(core: Core, board: Board, lanes: int | None = None) -> Estimate:
    """The figures at the given lanes, or at the most that fit, as `build` would choose."""
    family, link = board.family(), link_buffers(core, board).link_footprint()
    choices = [engine_of(core, lanes).lanes] if lanes else engine_of(core).lane_counts()[::-1]
    estimates = [_estimate(core, link, family, count) for count in choices]
    return next((e for e in estimates if e.fits), estimates[-1])


def _estimate(core: Core, link: Footprint, family: Family, lanes: int) -> Estimate:
    engine = engine_of(core, lanes)
    footprint = engine.footprint() + link
    used, (cells, rams, dsps) = family.usage(footprint), family.capacity
    fits = used[0] <= CROWDED * cells and used[1] <= rams and used[2] <= dsps
    mhz = family.likely_mhz(footprint)
    return Estimate(lanes, *used, mhz, round(mhz * 1e6 / engine.rough_clocks()), fits)
