"""How the build steps through lanes and clocks, with place and route stood in for."""

from itertools import chain, repeat

import pytest
from designs import CORES

from bitpond.boards.build import DoesNotFit, Placement
from bitpond.boards.catalog import BOARDS
from bitpond.boards.estimate import choices
from bitpond.boards.top import timings
from bitpond.flow.build import fitting
from bitpond.flow.progress import silent
from bitpond.model import ToolError, engine_of


@pytest.fixture
def fit(monkeypatch, tmp_path):
    def fit(board, *fmaxes, mhz=None):
        reached = chain(fmaxes, repeat(fmaxes[-1]))

        def place(engine, board, timing, seed, folder, progress):
            if engine.lanes > 4:
                raise DoesNotFit(board, "logic_cells", "6,000", 5280)
            return Placement({}, {}, next(reached))

        monkeypatch.setattr(fitting, "place", place)
        clocks = timings(board := BOARDS[board], board.family(), mhz)
        found = fitting.fit(
            choices(engine_of(CORES["stochastic"]()), None), board, clocks, tmp_path, silent
        )
        return found.timing.mhz, found.timing.baud, found.engine.lanes

    return fit


def test_it_takes_the_most_lanes_and_a_clock_that_is_met(fit):
    assert fit("icebreaker", 41) == (39, 3_000_000, 4)


def test_it_raises_the_clock_where_there_is_room(fit):
    assert 110 < fit("ulx3s-85f", 130)[0] <= 120


def test_a_raised_clock_that_is_missed_gives_way_to_one_between(fit):
    assert 70 < fit("hx8k", 99, 80)[0] <= 80


def test_a_raised_clock_that_is_missed_by_far_gives_way_to_the_first(fit):
    assert fit("hx8k", 99, 50)[0] == 60


def test_a_clock_that_was_asked_for_is_not_lowered(fit):
    with pytest.raises(ToolError, match="misses its 48 MHz clock: it reaches 41 MHz"):
        fit("icebreaker", 41, mhz=48)
