"""Parting a table's rows into sequences, and putting each in the order of time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bitpond.host.tables.names import GROUP, IDENTIFIER, SEQUENCE, SUBJECT, named
from bitpond.host.tables.table import Table
from bitpond.model import InputError
from bitpond.model.base.spec import Floats, Ints

from .dates import DAY, HOUR
from .rate import rate_of
from .steps import MOSTLY, evenness
from .time import Time

MANY = 0.1
"""The share of rows beyond which repeated times are no mere slips."""


@dataclass(frozen=True)
class Order:
    """The table's `rows`, oldest first within each sequence, and where each sequence `starts`."""

    rows: Ints
    starts: Ints
    notes: list[str]
    rate: float = 0
    """Rows a second, if the time shows that."""


def named_sequence(table: Table, taken: Collection[str]) -> list[str]:
    """A column named as one of sequences, if its values repeat, unlike a row counter's."""
    names = (name for name in table.kinds if named(SEQUENCE, name) and name not in taken)
    return [name for name in names if 0 < table.cells[name].nunique() <= len(table) / 2][:1]


def explained(
    table: Table, columns: list[str], time: Time | None, taken: Collection[str]
) -> list[str]:
    """The columns of sequences, with any more that it takes to tell two of them apart.

    Trials may be numbered afresh for each subject, and two sensors may report at the same times.
    """
    free = [n for n in table.kinds if n not in (*columns, *taken, *(time.columns if time else ()))]
    groups = [name for name in free if named(GROUP, name) or named(IDENTIFIER, name)]
    for name in groups if columns else [n for n in groups if named(SUBJECT, n) and not time]:
        finer = _keys(table, [*columns, name] if table.cells[name].notna().all() else columns)
        in_runs = np.count_nonzero(np.diff(finer)) == finer.max()
        if in_runs and _keys(table, columns).max() < finer.max() < len(table) / 2:
            columns = [*columns, name]
    if not time or time.loose or (np.diff(time.values) > 0).all():
        return columns
    moments = pd.factorize(time.values)[0]

    def repeats(names: list[str]) -> int:
        return len(table) - len(pd.unique(_keys(table, names) * len(table) + moments))

    if (before := repeats(columns)) <= max(2, len(table) / 100):
        return columns
    few = [n for n in free if table.cells[n].notna().all() and n not in columns]
    few = [n for n in few if 1 < table.cells[n].nunique() <= len(table) / 2]
    likely = [n for n in few if n in groups or table.kinds[n] in ("text", "date")]
    more: list[str] = []
    while likely and len(more) < 4:
        likely.sort(key=lambda n: (repeats([*columns, *more, n]), table.cells[n].nunique()))
        more.append(likely.pop(0))
        if repeats(columns + more) <= before / 20:
            return columns + more
    most = 2 * np.bincount(moments).max()
    for name in (n for n in few if table.cells[n].nunique() <= most):
        if repeats([*columns, name]) <= before / 20:
            raise InputError(
                f"{table.source}: times repeat, and column {name!r} tells those rows apart. Give "
                f"--sequence {','.join([*columns, name])} if it names separate series, "
                f"--time {','.join([*time.columns, name])} if it is part of the time, "
                "or --sequence none"
            )
    return columns


def arrange(table: Table, sequence: Sequence[str], time: Time | None) -> Order:
    """The sequences in the order that they first appear."""
    if not (sequence or time):
        return Order(np.arange(len(table)), np.zeros(1, int), [])
    keys = _keys(table, sequence)
    rows: Ints = np.argsort(keys, kind="stable")
    notes: list[str] = []
    starts = np.flatnonzero(np.diff(keys[rows], prepend=-1))
    if time:
        rows = _by_time(table, rows, keys[rows], time, notes)
    elif len(starts) <= np.count_nonzero(np.diff(keys)) < len(table) / 2:
        row = rows[np.flatnonzero((np.diff(rows) > 1) & (np.diff(keys[rows]) == 0))[0] + 1]
        notes.append(f"{table.place(row)} goes on with an earlier sequence, and is joined to it")
    return Order(rows, starts, notes, rate_of(time, rows, starts) if time else 0)


def _keys(table: Table, columns: Sequence[str]) -> Ints:
    keys = np.zeros(len(table), np.int64)
    for name in columns:
        codes, found = table.codes(name)
        table.check_filled(name, codes < 0)
        keys = pd.factorize(keys * len(found) + codes)[0]
    return keys


def _by_time(table: Table, rows: Ints, keys: Ints, time: Time, notes: list[str]) -> Ints:
    """`keys` are those of `rows`, which are grouped by them."""
    given, name = rows, "column " + ", ".join(map(repr, time.columns))
    within = np.diff(keys) == 0
    steps = np.diff(time.values[rows]) * within
    backwards = np.bincount(keys[1:], np.sign(steps), keys[-1] + 1) < 0
    if backwards.any():
        rows = rows[np.lexsort((np.where(backwards[keys], -rows, rows), keys))]
        steps = np.diff(time.values[rows]) * within
    steps = _unwound(steps, time)
    if (back := np.flatnonzero(steps < 0)).size:
        if time.loose:
            return given
        place = table.place(rows[back[0] + 1])
        rows = given[np.lexsort((time.values[given], keys))]
        steps = np.diff(time.values[rows]) * within
        repeated = np.count_nonzero(within & (steps == 0)) / len(rows)
        shuffled = keys[-1] > 0 and len(back) > len(rows) / 5
        midnight = time.period and np.ptp(time.values) > time.period / 2  # which day came first?
        sure = not (repeated or midnight) and (shuffled or evenness(time.values) > MOSTLY)
        if not (sure or (time.dated and repeated < MANY)):
            raise InputError(
                f"{place}: {name} is out of order. Sort the rows, name the column of their "
                "sequences with --sequence, or give --time none to take them as they are"
            )
        notes.append(f"{place}: {name} is out of order, so the rows are sorted by it")
    elif backwards.any():
        notes.append(f"{table.source} has its newest row first: read from the end")
    if (steps > 0).any() and not time.loose:
        gaps = steps > 1.75 * np.median(steps[steps > 0])
        for found, fault in ((gaps, "skips ahead"), (within & (steps == 0), "repeats a time")):
            if count := np.count_nonzero(found):
                notes.append(
                    f"{table.place(rows[found.argmax() + 1])}: {name} {fault} ({count:,} such "
                    f"{'gaps' if found is gaps else 'duplicates'} in all); rows are taken as "
                    "evenly spaced"
                )
    return rows


def _unwound(steps: Floats, time: Time) -> Floats:
    """The steps less those back that are in order: past midnight, and when clocks go back."""
    back = steps < 0
    if time.period:
        steps = np.where(back & (steps < -time.period / 2), steps + time.period, steps)
    if time.finest in ("clock", "minute", "second") and back.any():
        autumns = (steps < -HOUR / 3) & (steps > -HOUR)
        if autumns.sum() == (steps < 0).sum() <= 1 + steps.clip(0).sum() / (300 * DAY):
            usual = np.median(steps)  # rows that were only swapped have a long step beside them
            beside = np.maximum(np.roll(steps, 1), np.roll(steps, -1))
            steps = np.where(autumns & (beside < max(1.75 * usual, HOUR / 3)), steps + HOUR, steps)
    return steps
