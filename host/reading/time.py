"""Each row's time as one number, from the columns that hold its parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bitpond.host.tables.cells import MONTH
from bitpond.host.tables.names import TIME, named, stem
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
from .steps import all_whole, evenness, repeats, trend, usual_share

PARTS = {  # the names, the range, the seconds in one, and what it may follow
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
DATES = ("date", "datum")
ROUNDS = {"month": 12 * 31 * DAY, "day": 31 * DAY, "hour": DAY}
_UNNAMED = ("year", "month", "day", "hour", "minute", "second")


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


def told_time(table: Table, columns: Sequence[str], dates: str | None) -> Time:
    """The time in some columns, the coarsest first."""
    time = first_part(
        table, columns[0], dates, year=len(columns) > 1 and holds_years(table, columns[0])
    )
    _checked(table, columns[0], time.values)
    for name in columns[1:]:
        if not (finer := refined(table, time, name, told=True)):
            raise InputError(
                f"{table.source}: column {name!r} is not a finer part of the time than "
                f"{time.columns[-1]!r}. List the columns of --time from the coarsest"
            )
        time = finer
    return replace(time, loose=time.loose and len(columns) == 1 and part_of(columns[0]) in ROUNDS)


def first_part(table: Table, name: str, dates: str | None, year: bool) -> Time:
    """The time in one column, which may be known to hold the `year`."""
    if table.kinds[name] == "date":
        values = _written(table, name, dates)
        if is_clock(table, name):
            return Time((name,), values, "clock", period=DAY)
        yearless = bool(np.nanmax(values, initial=-np.inf) < -6e10)  # such dates fall in the year 1
        finest = "clock" if (values % DAY > 0).any() else "date"
        return Time((name,), values, finest, not yearless, 365 * DAY * yearless)
    values, part = _checked(table, name, table.values(name)), part_of(name)
    if (year or part == "year") and not (values % 1).any() and np.abs(values).max() < 1e4:
        full = values + 100 * (values < 50) if values.max() < 100 < np.ptp(values) * 2 else values
        return Time((name,), month_start(full, 1), "year", dated=True)
    if is_packed(table, name):
        part = None
    if part in ROUNDS:
        return Time((name,), values * PARTS[part][3], part, period=ROUNDS[part], loose=True)
    if (seconds := unpacked(values)) is not None and evenness(seconds) >= evenness(values):
        return Time((name,), seconds, "clock" if (seconds % DAY).any() else "date", dated=True)
    if stem(name) in DATES and all_whole(values):  # packed another way, or a count of days
        ways = [values * DAY, *repacked(values, dates)]
        return Time((name,), max(ways, key=usual_share), "date", dated=True)
    for clock in (packed_clock(values), packed_clock(values * 100)):
        if clock is not None and usual_share(clock) > usual_share(values):
            return Time((name,), clock, "clock", period=DAY)
    return Time((name,), values, "count", dated=bool(values.min() > 1e9), period=_midnight(values))


def refined(table: Table, time: Time, name: str, told: bool) -> Time | None:
    """The time with one more column, if that holds its next part."""
    columns, daily = (*time.columns, name), time.finest in ("date", "day")
    if table.kinds[name] == "date":
        if not (daily and is_clock(table, name)):
            return None
        values = time.values + _checked(table, name, _written(table, name, None))
        return replace(time, columns=columns, values=values, finest="clock")
    values = _numbered(table, name)
    if not np.isfinite(values).all():
        return None
    position = list(table.kinds).index
    beside = position(name) == position(time.columns[-1]) + 1
    by_values = not table.has_header or starts_calendar(table, time.columns[0])
    follows = told or (beside and by_values and not (table.has_header and part_of(time.columns[0])))
    unnamed = dict(zip(("date", *_UNNAMED), ("hour", *_UNNAMED[1:]), strict=False)).get(time.finest)
    matching = [p for p in PARTS if re.fullmatch(PARTS[p][0], stem(name))]
    for part in matching or ([unnamed] if follows and unnamed else []):
        _, low, high, seconds, after = PARTS[part]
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
        summed = max((time.values + clock for clock in clocks), key=usual_share)
        return replace(time, columns=columns, values=summed, finest="clock")
    return None


def part_of(name: str) -> str | None:
    """The part of a time that a column is named as."""
    return next((part for part in PARTS if re.fullmatch(PARTS[part][0], stem(name))), None)


def is_clock(table: Table, name: str) -> bool:
    """Whether a column holds times of day and no dates."""
    column = table.cells[name]
    return is_time_of_day(_with_colons(table, name, str(column.loc[column.first_valid_index()])))


def is_packed(table: Table, name: str) -> bool:
    """Whether a column holds numbers like 20240131."""
    values = table.values(name)
    return bool(
        values[0] > 1e5 and all_whole(values) and np.ptp(values) and unpacked(values) is not None
    )


def holds_years(table: Table, name: str) -> bool:
    """Whether a column's values could be years."""
    values = table.values(name) if table.kinds[name] == "number" else np.zeros(1)
    return bool(values.min() >= 1600 and values.max() <= 2200 and not (values % 1).any())


def starts_calendar(table: Table, name: str) -> bool:
    """Whether a column holds years, whatever its name, and the next one holds months."""
    if not (1600 <= table.values(name)[0] <= 2200 and holds_years(table, name)):
        return False
    if len(after := list(table.kinds)[list(table.kinds).index(name) + 1 :]) < 2:
        return False
    months = np.isin(table.values(after[0]), range(1, 13)).all()
    return bool(
        months
        and np.diff(np.unique(table.values(name))).max(initial=1) == 1
        and repeats(table.values(name)) > 0.7
    )


def _midnight(values: Floats) -> float:
    """The length of a day, for a count that passes midnight as seconds or their thousandths."""
    return next((day for day in (DAY, 1000 * DAY) if 0.9 * day < np.ptp(values) < day), 0)


def _written(table: Table, name: str, dates: str | None) -> Floats:
    """Of the ways to read 01/02, one that keeps the rows in order, or else that is even."""
    column = table.cells[name]
    if _with_colons(table, name, first := str(column.iloc[0])) != first:
        column = column.str.replace(".", ":")
    found = readings(column, dates)
    if np.isnan(next(iter(found.values()))).mean() > 0.5 and not dates:
        return next(iter(found.values()))
    ways = sorted(
        found.values(),
        key=lambda way: (-trend(way), -usual_share(way), np.nansum(np.abs(np.diff(way)))),
    )
    best = _checked(table, name, ways[0])
    if len(ways) > 1 and trend(best) < 0.99:
        best, *others = sorted(ways, key=lambda way: (-evenness(way), np.ptp(way)))
        order = np.argsort(best, kind="stable")
        rivals = [way for way in others if np.ptp(way) < 2 * np.ptp(best)]
        if any(evenness(way) == evenness(best) and trend(way[order]) < 1 for way in rivals):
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
    if table.kinds[name] != "text" or part_of(name) not in ("month", "quarter"):
        return table.values(name) if table.kinds[name] == "number" else np.full(1, np.nan)
    codes, cells = table.codes(name)
    numbers = {month: n for n, month in enumerate(re.findall(r"\w{3}", MONTH), 1)}
    numbers |= {f"q{n}": n for n in range(1, 5)}
    return np.array([*(numbers.get(cell[:3].lower(), np.nan) for cell in cells), np.nan])[codes]


def _with_colons(table: Table, name: str, cell: str) -> str:
    """Beside a date, a time like 18.30.00 is no date itself."""
    dotted = stem(name) == "time" and [*table.kinds.values()].count("date") > 1
    return re.sub(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", cell) if dotted else cell
