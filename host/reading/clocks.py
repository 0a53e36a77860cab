"""Recognising the columns that give a table's time, or that only count."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bitpond.host.tables.names import CLOCK, COUNTER, TIME, named, stem
from bitpond.host.tables.table import Table
from bitpond.model.base.spec import Floats

from .steps import MOSTLY, all_whole, changes, evenness, repeats, trend
from .time import (
    DATES,
    PARTS,
    ROUNDS,
    Time,
    first_part,
    holds_years,
    is_clock,
    is_packed,
    part_of,
    refined,
    starts_calendar,
)


def find_time(table: Table, taken: Collection[str], dates: str | None) -> Time | None:
    """The time that a table's columns give. Those `taken` as signals must be named as times."""
    names = [n for n in table.kinds if n not in taken or (named(TIME, n) and _rises(table, n))]
    names = [name for name in names if table.kinds[name] != "missing"]
    if len(table.kinds) == 1 or not (time := _root(table, names, dates)):
        return None
    for _ in PARTS:
        if repeats(time.values) < 0.01 and not _has_clock(table, names, time):
            break
        others = sorted((name for name in names if name not in time.columns), key=_coarseness)
        finer = (refined(table, time, name, told=False) for name in others)
        if not (better := next(filter(None, finer), None)):
            break
        time = better
    return time


def counts(table: Table, name: str, rows: Any = slice(None)) -> bool:
    """Whether a column of numbers only counts time or rows, by its name and its steps in `rows`."""
    if named(TIME, name):
        return True
    values, first = table.values(name), _first_filled(table) == name
    if named(CLOCK, name) or named(COUNTER, name) or (table.has_header and name == "column1"):
        values = values[rows]
        likely = (named(CLOCK, name) or (first and name != "T")) and repeats(values) < 0.5
        return trend(values) >= MOSTLY and (likely or evenness(values) > MOSTLY)
    values = values[rows[:1000] if isinstance(rows, np.ndarray) else slice(1000)]
    if len(steps := changes(values)) < 7 or table.form["format"] == "recording":
        return False
    step = np.median(steps)
    if not step or np.mean(np.isclose(steps, step, rtol=0.02, atol=0)) <= MOSTLY:
        return False
    return bool((step > 0 or not table.has_header) if first else step == 1 and all_whole(values))


def _root(table: Table, names: list[str], dates: str | None) -> Time | None:
    """The coarsest part of the time: by preference a date, then a clock, then a counter."""
    numbers = [name for name in names if table.kinds[name] == "number"]
    written = [name for name in names if table.kinds[name] == "date"]
    clocks = [name for name in written if is_clock(table, name)]
    parts = {
        part: [n for n in numbers if _holds_part(table, n, part)] for part in ("year", *ROUNDS)
    }
    years = parts["year"] or [name for name in numbers if starts_calendar(table, name)]
    timed = [name for name in numbers if named(TIME, name)]
    shuffled = (n for n in numbers if n in ("t", "ts") and _is_grid(table.values(n)))
    counters = [n for n in numbers if named(COUNTER, n) or n == _first_filled(table)]
    sure = {*written, *years, *timed}  # even if they never change
    for group in (
        [name for name in written if name not in clocks],
        [name for name in timed if stem(name) in DATES],
        years,
        (name for name in numbers if is_packed(table, name)),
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
                time = first_part(table, name, dates, year=name in years)
                if not np.isnan(time.values).any() and (np.ptp(time.values) or name in sure):
                    return time
    for name in (n for n in names if n in written or (table.kinds[n] == "text" and named(TIME, n))):
        table.notes.append(f"the times in {name!r} are not understood: rows keep the file's order")
    return None


def _coarseness(name: str) -> int:
    return [*PARTS, None].index(part_of(name))


def _is_epoch(values: Floats) -> bool:
    """Whether these are seconds since 1970, or their thousandths and so on, from 2001 to 2039."""
    if not 1e9 <= values[0] < 1e19:
        return False
    scaled = values / 1000 ** (np.log10(values[0]) // 3 - 3)
    return bool(scaled.min() >= 1e9 and scaled.max() < 2.2e9 and trend(values) > 0.99)


def _holds_part(table: Table, name: str, part: str) -> bool:
    """Whether a column can begin a time. A short name may be a signal's, as HR is."""
    if part_of(name) != part:
        return False
    values, (_, low, high, *_) = table.values(name), PARTS[part]
    if stem(name).removesuffix("s") == part:
        return True
    steps = changes(values)
    ticking = np.mean(np.abs(steps[steps != 0]) == 1) > 0.5 if steps.any() else part == "year"
    steady = not steps.any() or trend(values) >= MOSTLY
    fits = all_whole(values) and low <= values.min() and values.max() <= high
    return bool(fits and (holds_years(table, name) or (ticking and steady)))


def _has_clock(table: Table, names: list[str], time: Time) -> bool:
    clocks = (name for name in names if table.kinds[name] == "date" and is_clock(table, name))
    return time.finest in ("date", "day") and any(clocks)


def _first_filled(table: Table) -> str | None:
    filled = (name for name in table.kinds if table.cells[name].iloc[:1000].notna().mean() > 0.5)
    return next(filled, None)


def _rises(table: Table, name: str) -> bool:
    return table.kinds[name] == "date" or trend(table.values(name)) >= MOSTLY


def _is_grid(values: Floats) -> bool:
    return len(values) > 20 and not repeats(values) and evenness(values) > 0.95
