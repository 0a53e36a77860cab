from datetime import timedelta

import numpy as np
import pytest
from tables import VALUES, lines, notes, read, text

from bitpond.model import InputError

DAILY, OFTEN = (
    {"step": timedelta(days=1)},
    {"step": timedelta(seconds=7), "start": "2024-02-29 23:58"},
)
EPOCH = [f"{1_700_000_000_000 + 997 * n + n * n},{row}" for n, row in enumerate(lines("{a},{b}"))]
CLOCKS = {
    "iso": ("when", lines("{t:%Y-%m-%dT%H:%M}Z,{a},{b}")),
    "day first": ("Date", lines("{t:%d.%m.%Y},{a},{b}", **DAILY)),
    "month first": ("Date", lines("{t:%m/%d/%y %I:%M:%S %p},{a},{b}")),
    "either first": ("Date", lines("{t:%d/%m/%Y %H:%M},{a},{b}", start="2024-01-02")),
    "month names": ("Date", lines("{t:%d %b %Y},{a},{b}", **DAILY)),
    "as C prints it": ("Date", lines("{t:%a %b %d %H:%M:%S %Y},{a},{b}")),
    "date and time": ("Date,Time", lines("{t:%Y-%m-%d,%H:%M},{a},{b}")),
    "time and date": ("Time,Date", lines("{t:%H:%M,%Y-%m-%d},{a},{b}")),
    "date and hour": ("date,hour", lines("{t:%Y-%m-%d,%H},{a},{b}")),
    "parts": ("year,month,day,hour", lines("{t:%Y,%m,%d,%H},{a},{b}")),
    "parts, finest first": ("day,month,year", lines("{t:%d,%b,%Y},{a},{b}", **DAILY)),
    "day of the year": ("year,doy", lines("{t:%Y,%j},{a},{b}", **DAILY)),
    "parts without names": ("", lines("{t:%Y,%m,%d,%H},{a},{b}")),
    "packed": ("date", lines("{t:%Y%m%d},{a},{b}", **DAILY)),
    "packed with the time": ("stamp", lines("{t:%Y%m%d%H%M},{a},{b}")),
    "packed, day first": ("date", lines("{t:%d%m%Y},{a},{b}", **DAILY)),
    "packed months": (
        "period",
        lines("{t:%Y%m},{a},{b}", step=timedelta(30.44), start="2020-01-15"),
    ),
    "initials": ("Y,M,D", lines("{t:%Y,%m,%d},{a},{b}", **DAILY)),
    "a time with points": ("Date,Time", lines("{t:%d/%m/%Y,%H.%M.%S},{a},{b}")),
    "packed twice": ("date,time", lines("{t:%Y%m%d,%H%M},{a},{b}")),
    "past midnight": ("clock", lines("{t:%H:%M:%S},{a},{b}", **OFTEN)),
    "packed past midnight": ("time", lines("{t:%H%M%S},{a},{b}", **OFTEN)),
    "since 1970": ("at", EPOCH),
    "years": ("YEAR", lines("{n},{a},{b}", 1700)),
    "an index": (" ", lines("{n},{a},{b}", 0)),
    "an unnamed counter": ("", lines("{n},{a},{b}")),
}


def table(clock, order=slice(None)):
    names, rows = CLOCKS[clock]
    return text([f"{names},a,b"] * bool(names), list(np.array(rows)[order]))


@pytest.mark.parametrize("clock", CLOCKS)
def test_time_is_recognised_and_a_newest_first_file_is_read_from_the_end(clock, tmp_path):
    forwards, backwards = (read(tmp_path, table(clock, slice(None, None, s))) for s in (1, -1))
    assert np.array_equal(forwards.inputs[0], VALUES)
    assert np.array_equal(backwards.inputs[0], VALUES)
    assert not notes(forwards)
    assert "newest row first" in notes(backwards)


@pytest.mark.parametrize(
    "clock",
    [c for c in CLOCKS if not {*c.split()} & {"midnight", "packed,", "1970", "index", "unnamed"}],
)
def test_shuffled_rows_are_sorted_with_a_word(clock, tmp_path):
    data = read(tmp_path, table(clock, np.random.default_rng(0).permutation(40)))
    assert np.array_equal(data.inputs[0], VALUES)
    assert "sorted" in notes(data)


def test_the_time_can_be_told_or_switched_off(tmp_path):
    content = text("a,p,q,b", lines("{a},{t:%Y,%m},{b}", step=timedelta(days=31))[::-1])
    assert np.array_equal(read(tmp_path, content, time="p,q").inputs[0], VALUES)
    data = read(tmp_path, table("iso", slice(None, None, -1)), time="none")
    assert np.array_equal(data.inputs[0], VALUES[::-1])


def test_a_date_that_could_be_two_is_refused_where_the_order_depends_on_it(tmp_path):
    content = text("date,a", "01/02/2024,1.5", "02/01/2024,2.5", "01/01/2024,3", "02/02/2024,0")
    with pytest.raises(InputError, match="--dates dmy or mdy"):
        read(tmp_path, content)
    assert read(tmp_path, content, dates="dmy").inputs[0].ravel().tolist() == [3, 2.5, 1.5, 0]
    assert read(tmp_path, content, dates="mdy").inputs[0].ravel().tolist() == [3, 1.5, 2.5, 0]


def test_clocks_that_go_back_in_autumn_move_no_row(tmp_path):
    times = lines("{t}", step=timedelta(minutes=10), start="2024-10-27 00:00")
    rows = [f"{t},{row}" for t, row in zip(times[:18] + times[12:], lines("{a},{b}"), strict=False)]
    assert np.array_equal(read(tmp_path, text("time,a,b", rows)).inputs[0], VALUES)


@pytest.mark.parametrize("name", ["T", "count", "hr", "yy", "dy"])
def test_a_signal_is_not_a_clock_for_its_name_alone(name, tmp_path):
    cooling = np.rint(900 / np.arange(5, 45))
    data = read(
        tmp_path,
        text(f"a,{name}", [f"{a},{c}" for a, c in zip(VALUES[:, 0], cooling, strict=True)]),
    )
    assert np.array_equal(data.inputs[0][:, 1], cooling)


def test_a_falling_ramp_is_a_signal_and_not_a_clock_that_runs_backwards(tmp_path):
    data = read(tmp_path, text("charge,a", lines("-{n},{a}")))
    assert np.array_equal(data.inputs[0], np.column_stack([-np.arange(1, 41), VALUES[:, 0]]))


@pytest.mark.parametrize("prefix", ["", "1,"])
def test_gaps_and_repeats_are_reported(prefix, tmp_path):
    rows = lines(prefix + "{n},{a}")
    told = notes(
        read(tmp_path, text("trial," * bool(prefix) + "time,a", rows[:10], rows[15:], rows[-1]))
    )
    assert "line 12: column 'time' skips ahead" in told
    assert "line 37: column 'time' repeats" in told


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (lines("{n},{a}") * 2, "line 42: column 'time' is out of order.*--time none"),
        ([f"{n % 30 * 10 + n / 50},{n % 7}" for n in range(40)], "line 32: .* out of order"),
        ([*lines("{t},{a}"), "soon,1"], "line 42, column 'time' holds 'soon'"),
        ([*lines("{n},{a}"), ",1"], "line 42, column 'time' is empty"),
    ],
)
def test_a_time_that_starts_again_or_is_none_is_refused(rows, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text("time,a", rows))
