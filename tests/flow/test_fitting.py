"""How the build steps through lanes and clocks, with place and route stood in for."""

import pytest
from designs import CORES

from bitpond.boards.build import DoesNotFit, Placement
from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import timings
from bitpond.flow import fitting
from bitpond.flow.progress import silent
from bitpond.model import ToolError


@pytest.fixture
def fit(monkeypatch, tmp_path):
    def fit(board, fmax, mhz=None):
        def place(core, board, timing, lanes, seed, folder, progress):
            if lanes > 4:
                raise DoesNotFit(board, "logic_cells", "6,000", 5280)
            return Placement({}, {}, fmax)

        monkeypatch.setattr(fitting, "place", place)
        clocks = timings(board := BOARDS[board], board.family(), mhz)
        found = fitting.fit(CORES["stochastic"](), board, clocks, None, tmp_path, silent)
        return found.timing.mhz, found.timing.baud, found.lanes

    return fit


def test_it_takes_the_most_lanes_and_a_clock_that_is_met(fit):
    assert fit("icebreaker", 41) == (39, 3_000_000, 4)


def test_it_raises_the_clock_where_there_is_room(fit):
    assert 110 < fit("ulx3s-85f", 130)[0] <= 120


def test_a_clock_that_was_asked_for_is_not_lowered(fit):
    with pytest.raises(ToolError, match="misses its 48 MHz clock: it reaches 41 MHz"):
        fit("icebreaker", 41, 48)
