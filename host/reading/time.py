"""Which columns give a table's time, and each row's time as one number."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bitpond.host.tables.cells import MONTH
from bitpond.host.tables.names import CLOCK, COUNTER, TIME, named, stem
from bitpond.host.tables.table import Table
from bitpond.model import InputError
from bitpond.model.base.spec import Floats

from .dates import (
    DAY,
    HOUR,
    MINUTE,
    is_time_of_day,
    month_start,
    packed_clock,
    readings,
    repacked,
    unpacked,
)

MOSTLY = 0.85
_PARTS = {  # the names, the range, the seconds in one, and what it may follow
    "year": (r"years?|yyyy|yy|yr|jahr", 0, 9999, 365 * DAY, ()),
    "quarter": (r"quarter|qtr", 1, 4, 91 * DAY, ("year",)),
    "month": (r"month|mon?|mm?|monat", 1, 12, 31 * DAY, ("year",)),
    "week": (r"week", 0, 53, 7 * DAY, ("year",)),
    "day": (r"day( of \w+)?|dd?|dy|doy|jday|tag", 0, 366, DAY, ("year", "month")),
    "hour": (r"hour|hh?|hr|stunde", 0, 24, HOUR, ("day", "date")),
    "minute": (r"minute|min|mn|mi|mm?", 0, 59, MINUTE, ("hour",)),
    "second": (r"seconds?|sec|ss?", 0, 60, 1, ("minute",)),
    "millisecond": (r"milliseconds?|ms|msec", 0, 999, 1e-3, ("second", "clock")),
}
_UNNAMED = ("year", "month", "day", "hour", "minute", "second")
_DATES = ("date", "datum")
_ROUNDS = {"month": 12 * 31 * DAY, "day": 31 * DAY, "hour": DAY}


@dataclass(frozen=True)
class Time:
    """A `dated` time is in seconds and never starts again; any other may, after its `period`.

    A `loose` one, such as a lone hour, orders the rows only if it can. `finest` is its last part.
    """

    columns: tuple[str, ...]
    values: Floats
    finest: str
    dated: bool = False
    period: float = 0
    loose: bool = False


def find_time(table: Table, taken: Collection[str], dates: str | None) -> Time | None:
    """The time that a table's columns give. Those `taken` as signals must be named as times."""
    names = [n for n in table.kinds if n not in taken or (named(TIME, n) and _rises(table, n))]
    names = [name for name in names if table.kinds[name] != "missing"]
    if len(table.kinds) == 1 or not (time := _root(table, names, dates)):
        return None
    for _ in _PARTS:
        if _repeats(time.values) < 0.01 and not _has_clock(table, names, time):
            break
        others = sorted((name for name in names if name not in time.columns), key=_coarseness)
        finer = (_refined(table, time, name, told=False) for name in others)
        if not (better := next(filter(None, finer), None)):
            break
        time = better
    return time


def told_time(table: Table, columns: Sequence[str], dates: str | None) -> Time:
    """The time in some columns, the coarsest first."""
    time = _start(
        table, columns[0], dates, year=len(columns) > 1 and _holds_years(table, columns[0])
    )
    for name in columns[1:]:
        if not (finer := _refined(table, time, name, told=True)):
            raise InputError(
                f"{table.source}: column {name!r} is not a finer part of the time than "
                f"{time.columns[-1]!r}. List the columns of --time from the coarsest"
            )
        time = finer
    return replace(time, loose=time.loose and len(columns) == 1 and _part(columns[0]) in _ROUNDS)


def counts(table: Table, name: str, rows: Any = slice(None)) -> bool:
    """Whether a column of numbers only counts time or rows, by its name and its steps in `rows`."""
    if named(TIME, name):
        return True
    values, first = table.values(name), _first_filled(table) == name
    if named(CLOCK, name) or named(COUNTER, name) or (table.has_header and name == "column1"):
        values = values[rows]
        likely = (named(CLOCK, name) or (first and name != "T")) and _repeats(values) < 0.5
        return _trend(values) >= MOSTLY and (likely or evenness(values) > MOSTLY)
    values = values[rows[:1000] if isinstance(rows, np.ndarray) else slice(1000)]
    if len(steps := _steps(values)) < 7 or table.form["format"] == "recording":
        return False
    step = np.median(steps)
    if not step or np.mean(np.isclose(steps, step, rtol=0.02, atol=0)) <= MOSTLY:
        return False
    return bool((step > 0 or not table.has_header) if first else step == 1 and _whole(values))


def evenness(values: Floats) -> float:
    """The share of the steps between times, once sorted, that are the usual step."""
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return float(np.isclose(steps, np.median(steps), rtol=0.11, atol=0).mean()) if len(steps) else 0


def _root(table: Table, names: list[str], dates: str | None) -> Time | None:
    """The coarsest part of the time: by preference a date, then a clock, then a counter."""
    numbers = [name for name in names if table.kinds[name] == "number"]
    written = [name for name in names if table.kinds[name] == "date"]
    clocks = [name for name in written if _is_clock(table, name)]
    parts = {
        part: [n for n in numbers if _holds_part(table, n, part)] for part in ("year", *_ROUNDS)
    }
    years = parts["year"] or [name for name in numbers if _starts_calendar(table, name)]
    timed = [name for name in numbers if named(TIME, name)]
    shuffled = (n for n in numbers if n in ("t", "ts") and _is_grid(table.values(n)))
    counters = [n for n in numbers if named(COUNTER, n) or n == _first_filled(table)]
    sure = {*written, *years, *timed}  # even if they never change
    for group in (
        [name for name in written if name not in clocks],
        [name for name in timed if stem(name) in _DATES],
        years,
        (name for name in numbers if _is_packed(table, name)),
        clocks,
        timed,
        (name for name in numbers if named(CLOCK, name) and counts(table, name)),
        (name for name in numbers if _is_epoch(table.values(name))),
        (name for name in sorted(counters, key=lambda n: stem(n) != "t") if counts(table, name)),
        shuffled,
        parts["month"] + parts["day"] + parts["hour"],
    ):
        for name in group:
            if np.mean(table.cells[name].notna()) > 0.5:
                time = _start(table, name, dates, year=name in years)
                if not np.isnan(time.values).any() and (np.ptp(time.values) or name in sure):
                    return time
    for name in (n for n in names if n in written or (table.kinds[n] == "text" and named(TIME, n))):
        table.notes.append(f"the times in {name!r} are not understood: rows keep the file's order")
    return None


def _start(table: Table, name: str, dates: str | None, year: bool) -> Time:
    if table.kinds[name] == "date":
        values = _written(table, name, dates)
        if _is_clock(table, name):
            return Time((name,), values, "clock", period=DAY)
        yearless = bool(np.nanmax(values, initial=-np.inf) < -6e10)  # such dates fall in the year 1
        finest = "clock" if (values % DAY > 0).any() else "date"
        return Time((name,), values, finest, not yearless, 365 * DAY * yearless)
    values, part = _checked(table, name, table.values(name)), _part(name)
    if (year or part == "year") and not (values % 1).any() and np.abs(values).max() < 1e4:
        full = values + 100 * (values < 50) if values.max() < 100 < np.ptp(values) * 2 else values
        return Time((name,), month_start(full, 1), "year", dated=True)
    if _is_packed(table, name):
        part = None
    if part in _ROUNDS:
        return Time((name,), values * _PARTS[part][3], part, period=_ROUNDS[part], loose=True)
    if (seconds := unpacked(values)) is not None and evenness(seconds) >= evenness(values):
        return Time((name,), seconds, "clock" if (seconds % DAY).any() else "date", dated=True)
    if stem(name) in _DATES and _whole(values):  # packed another way, or a count of days
        ways = [values * DAY, *repacked(values, dates)]
        return Time((name,), max(ways, key=_usual_share), "date", dated=True)
    for clock in (packed_clock(values), packed_clock(values * 100)):
        if clock is not None and _usual_share(clock) > _usual_share(values):
            return Time((name,), clock, "clock", period=DAY)
    return Time((name,), values, "count", dated=bool(values.min() > 1e9), period=_midnight(values))


def _midnight(values: Floats) -> float:
    """The length of a day, for a count that passes midnight as seconds or their thousandths."""
    return next((day for day in (DAY, 1000 * DAY) if 0.9 * day < np.ptp(values) < day), 0)


def _refined(table: Table, time: Time, name: str, told: bool) -> Time | None:
    """The time with one more column, if that holds its next part."""
    columns, daily = (*time.columns, name), time.finest in ("date", "day")
    if table.kinds[name] == "date":
        if not (daily and _is_clock(table, name)):
            return None
        values = time.values + _checked(table, name, _written(table, name, None))
        return replace(time, columns=columns, values=values, finest="clock")
    values = _numbered(table, name)
    if not np.isfinite(values).all():
        return None
    position = list(table.kinds).index
    beside = position(name) == position(time.columns[-1]) + 1
    by_values = not table.has_header or _starts_calendar(table, time.columns[0])
    follows = told or (beside and by_values and not (table.has_header and _part(time.columns[0])))
    unnamed = dict(zip(("date", *_UNNAMED), ("hour", *_UNNAMED[1:]), strict=False)).get(time.finest)
    matching = [p for p in _PARTS if re.fullmatch(_PARTS[p][0], stem(name))]
    for part in matching or ([unnamed] if follows and unnamed else []):
        _, low, high, seconds, after = _PARTS[part]
        whole = part == "second" or (part in matching and part == "hour") or not (values % 1).any()
        if time.finest in after and whole and low <= values.min() and values.max() <= high:
            if part in ("month", "quarter"):
                years = time.values.astype("datetime64[s]").astype("datetime64[Y]").astype(int)
                summed = month_start(years + 1970, values if part == "month" else 3 * values - 2)
            else:
                summed = time.values + (values - (part == "day")) * seconds
            return replace(time, columns=columns, values=summed, finest=part)
    if daily and (told or named(TIME, name) or stem(name) in ("hhmm", "hour")):
        ways = [packed_clock(values), packed_clock(values * 100), values * HOUR, values * MINUTE]
        clocks = [way for way in ways if way is not None and way.max() <= DAY] + [values]
        summed = max((time.values + clock for clock in clocks), key=_usual_share)
        return replace(time, columns=columns, values=summed, finest="clock")
    return None


def _written(table: Table, name: str, dates: str | None) -> Floats:
    """Of the ways to read 01/02, one that keeps the rows in order, or else that is even."""
    column = table.cells[name]
    if _with_colons(table, name, first := str(column.iloc[0])) != first:
        column = column.str.replace(".", ":")
    found = readings(column, dates)
    if np.isnan(next(iter(found.values()))).mean() > 0.5 and not dates:
        return next(iter(found.values()))
    ways = sorted(found.values(), key=lambda way: (-_trend(way), np.nansum(np.abs(np.diff(way)))))
    best = _checked(table, name, ways[0])
    if len(ways) > 1 and _trend(best) < 0.99:
        best, *others = sorted(ways, key=lambda way: (-evenness(way), np.ptp(way)))
        order = np.argsort(best, kind="stable")
        rivals = [way for way in others if np.ptp(way) < 2 * np.ptp(best)]
        if any(evenness(way) == evenness(best) and _trend(way[order]) < 1 for way in rivals):
            raise InputError(
                f"{table.place(0)}: {table.cells[name].iloc[0]!r} could have its day or its month "
                f"first, and the rows' order does not tell: give --dates {' or '.join(found)}"
            )
    return best


def _checked(table: Table, name: str, values: Floats) -> Floats:
    if (unread := ~np.isfinite(values)).any():
        cell = table.cells[name].iloc[unread.argmax()]
        problem = "is empty" if pd.isna(cell) else f"holds {str(cell)[:40]!r}"
        raise InputError(
            f"{table.place(unread.argmax())}, column {name!r} {problem}, not a time. Correct it, "
            "or give --time none to take the rows in the file's order"
        )
    return values


def _numbered(table: Table, name: str) -> Floats:
    """A column's numbers, with those of months and quarters that are written as Jan or Q1."""
    if table.kinds[name] != "text" or _part(name) not in ("month", "quarter"):
        return table.values(name) if table.kinds[name] == "number" else np.full(1, np.nan)
    codes, cells = table.codes(name)
    numbers = {month: n for n, month in enumerate(re.findall(r"\w{3}", MONTH), 1)}
    numbers |= {f"q{n}": n for n in range(1, 5)}
    return np.array([*(numbers.get(cell[:3].lower(), np.nan) for cell in cells), np.nan])[codes]


def _part(name: str) -> str | None:
    return next((part for part in _PARTS if re.fullmatch(_PARTS[part][0], stem(name))), None)


def _coarseness(name: str) -> int:
    return [*_PARTS, None].index(_part(name))


def _is_packed(table: Table, name: str) -> bool:
    values = table.values(name)
    return bool(
        values[0] > 1e5 and _whole(values) and np.ptp(values) and unpacked(values) is not None
    )


def _is_epoch(values: Floats) -> bool:
    """Whether these are seconds since 1970, or their thousandths and so on, from 2001 to 2039."""
    if not 1e9 <= values[0] < 1e19:
        return False
    scaled = values / 1000 ** (np.log10(values[0]) // 3 - 3)
    return bool(scaled.min() >= 1e9 and scaled.max() < 2.2e9 and _trend(values) > 0.99)


def _holds_part(table: Table, name: str, part: str) -> bool:
    """Whether a column can begin a time. A short name may be a signal's, as HR is."""
    if _part(name) != part:
        return False
    values, (_, low, high, *_) = table.values(name), _PARTS[part]
    if stem(name).removesuffix("s") == part:
        return True
    steps = _steps(values)
    ticking = np.mean(np.abs(steps[steps != 0]) == 1) > 0.5 if steps.any() else part == "year"
    steady = not steps.any() or _trend(values) >= MOSTLY
    fits = _whole(values) and low <= values.min() and values.max() <= high
    return bool(fits and (_holds_years(table, name) or (ticking and steady)))


def _whole(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and (values == np.rint(values)).all())


def _is_clock(table: Table, name: str) -> bool:
    column = table.cells[name]
    return is_time_of_day(_with_colons(table, name, str(column.loc[column.first_valid_index()])))


def _with_colons(table: Table, name: str, cell: str) -> str:
    """Beside a date, a time like 18.30.00 is no date itself."""
    dotted = stem(name) == "time" and [*table.kinds.values()].count("date") > 1
    return re.sub(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", cell) if dotted else cell


def _has_clock(table: Table, names: list[str], time: Time) -> bool:
    clocks = (name for name in names if table.kinds[name] == "date" and _is_clock(table, name))
    return time.finest in ("date", "day") and any(clocks)


def _holds_years(table: Table, name: str) -> bool:
    values = table.values(name) if table.kinds[name] == "number" else np.zeros(1)
    return bool(values.min() >= 1600 and values.max() <= 2200 and not (values % 1).any())


def _starts_calendar(table: Table, name: str) -> bool:
    """Whether a column holds years, whatever its name, and the next one holds months."""
    after = list(table.kinds)[list(table.kinds).index(name) + 1 :]
    if len(after) < 2 or not 1600 <= table.values(name)[0] <= 2200 or not _holds_years(table, name):
        return False
    months = np.isin(table.values(after[0]), range(1, 13)).all()
    return bool(
        months
        and np.diff(np.unique(table.values(name))).max(initial=1) == 1
        and _repeats(table.values(name)) > 0.7
    )


def _first_filled(table: Table) -> str | None:
    filled = (name for name in table.kinds if table.cells[name].iloc[:1000].notna().mean() > 0.5)
    return next(filled, None)


def _steps(values: Floats) -> Floats:
    return np.diff(values[np.isfinite(values)])


def _trend(values: Floats) -> float:
    """The share of the changes that go the commoner way."""
    steps = _steps(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return float(max(up, down) / (up + down)) if up + down else 0


def _rises(table: Table, name: str) -> bool:
    return table.kinds[name] == "date" or _trend(table.values(name)) >= MOSTLY


def _repeats(values: Floats) -> float:
    """The share of the times that have come before."""
    return 0 if (np.diff(values) > 0).all() else 1 - len(pd.unique(values)) / len(values)


def _is_grid(values: Floats) -> bool:
    return len(values) > 20 and not _repeats(values) and evenness(values) > 0.95


def _usual_share(values: Floats) -> float:
    """The share of the steps, in the file's order, that are the usual one."""
    steps = _steps(values[:100_000])
    steps = steps[steps != 0]
    return float(np.isclose(steps, np.median(steps), rtol=0.11).mean()) if len(steps) else 0
