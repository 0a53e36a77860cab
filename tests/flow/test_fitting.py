"""How the build steps down through lanes and clocks, with place and route stood in for."""

import pytest
from designs import CORES

from bitpond.boards.build import DoesNotFit, Placement
from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import timings
from bitpond.flow import build
from bitpond.model import ToolError

BOARD = BOARDS["icebreaker"]


def fit(monkeypatch, mhz):
    def place(core, board, timing, lanes, seed, folder, progress):
        if lanes > 4:
            raise DoesNotFit(board, "logic_cells", 6000, 5280)
        return Placement({}, {}, 41.0)

    monkeypatch.setattr(build, "place", place)
    clocks = timings(BOARD, BOARD.family(), mhz)
    return build._fit(CORES["stochastic"](), BOARD, clocks, [16, 8, 4, 2], None, None)


def test_it_takes_the_most_lanes_and_a_clock_that_is_met(monkeypatch):
    _, timing, lanes = fit(monkeypatch, None)
    assert (timing.mhz, timing.baud, lanes) == (39, 3_000_000, 4)


def test_a_clock_that_was_asked_for_is_not_lowered(monkeypatch):
    with pytest.raises(ToolError, match="misses its 48 MHz clock: it reaches 41 MHz"):
        fit(monkeypatch, 48)
