"""Tables of signals, from text files and NumPy arrays."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bitpond.model import InputError
from bitpond.model.base.spec import Floats, Ints

from .cells import Kind, find_column, kind_of, to_numbers, to_seconds
from .layout import COMMENT, find_layout, without_footer

SAMPLE_LINES = 400
HOUR = 3600
_CALENDAR = re.compile(r"month|week|day|hour|minute|quarter")
_CLOCK = re.compile(
    r"(\w+[ _])?(time|date|timestamp|datetime)|years?|t|index|idx|step|sample|n|id|row|frame|tick"
    r"|sec(ond)?s?|ms|epoch|unnamed: 0|"
)


@dataclass(frozen=True)
class Table:
    """Named columns whose index is each row's line in the file. Cells are read when asked for."""

    source: str
    cells: Any
    kinds: dict[str, Kind]
    has_header: bool
    separator: str = ","

    def find(self, name: str) -> str:
        """A column, by its name in any letter case, or by its position from 1."""
        return find_column(list(self.kinds), name, self.source)

    def signals(self, besides: Iterable[str | None] = ()) -> list[str]:
        """The columns of numbers that do not just count time."""
        numbers = [n for n, kind in self.kinds.items() if kind == "number" and n not in besides]
        clocks = [name for name in numbers if self._counts_time(name)]
        if (
            len(self.kinds) == 1 and clocks
        ):  # a lone ramp is a signal, and so is a `time` that varies
            named, steps = _CLOCK.fullmatch(_stem(clocks[0])), np.diff(self._numbers(clocks[0]))
            clocks *= bool(named and ((steps > 0).all() or (steps < 0).all()))
        return [name for name in numbers if name not in clocks]

    def numbers(self, names: Sequence[str]) -> Floats:
        """Some columns as (rows, columns). Any cell that is not a finite number is refused."""
        columns = [self._numbers(name) for name in names]
        for name, values in zip(names, columns, strict=True):
            if (bad := np.flatnonzero(~np.isfinite(values))).size:
                cell = self.cells[name].iloc[bad[0]]
                problem = "is empty or NaN" if pd.isna(cell) else f"holds {str(cell)[:40]!r}"
                raise InputError(
                    f"{self._place(bad[0])}, column {name!r} {problem}, where a finite number is "
                    f"needed ({bad.size:,} such in all)"
                )
        return np.column_stack(columns)

    def labels(self, name: str) -> list[Any]:
        """A column's cells as they stand, as whole numbers or text. None may be empty."""
        column = self.cells[name]
        if column.isna().any():
            raise InputError(f"{self._place(column.isna().argmax())}, column {name!r} is empty")
        if not pd.api.types.is_numeric_dtype(column):
            return list(column.astype(str).str.strip())
        return list((column.astype(int) if (column % 1 == 0).all() else column).tolist())

    def sequences(self, column: str | None) -> list[Ints]:
        """The row numbers of each sequence, or of the one series, oldest first."""
        clock = self._clock(besides=column)
        if column is None:
            rows = np.arange(len(self.cells))
            return [rows[::-1] if clock and self._newest_first(clock) else rows]
        keys, _ = pd.factorize(np.array(self.labels(column)))
        times = self._times(clock) if clock else np.zeros(len(keys))
        order = np.lexsort((times * 0 if np.isnan(times).any() else times, keys))
        return np.split(order, np.bincount(keys).cumsum()[:-1])

    def _clock(self, besides: str | None) -> str | None:
        """The column that orders the rows. A month, day or hour goes round, so is not it."""
        for name, kind in self.kinds.items():
            counts = self._counts_time(name) and not _CALENDAR.fullmatch(_stem(name))
            if name != besides and len(self.kinds) > 1 and (kind == "date" or counts):
                return name
        return None

    def _times(self, clock: str) -> Floats:
        column = self.cells[clock]
        times = to_seconds(column) if self.kinds[clock] == "date" else self._numbers(clock)
        if 0 < (unread := np.isnan(times)).sum() < len(times) / 2:
            row = unread.argmax()
            if kind_of(cell := str(column.iloc[row])) in ("text", "missing"):
                raise InputError(f"{self._place(row)}, column {clock!r} holds {cell!r}, not a time")
        return times

    def _newest_first(self, clock: str) -> bool:
        times = self._times(clock)
        known = np.flatnonzero(~np.isnan(times))
        if len(known) < 2:
            return False
        steps = np.diff(times[known])
        if backwards := bool((steps < 0).sum() > (steps > 0).sum()):
            steps = -steps
            warnings.warn(
                f"{self.source} has its newest row first: read from the end", stacklevel=2
            )
        if self.kinds[clock] == "date":  # a time of day goes round, and clocks go back each autumn
            steps = np.where((steps < -HOUR * 12) & (steps > -HOUR * 24), steps + HOUR * 24, steps)
            steps = np.where((steps < -HOUR / 2) & (steps >= -HOUR), steps + HOUR, steps)
        if (back := np.flatnonzero(steps < 0)).size:
            raise InputError(
                f"{self._place(known[back[0] + 1])}: column {clock!r} is out of order. Sort the "
                "rows or, if they are several sequences, name their column with --sequence"
            )
        if steps.min() > 0 and (gaps := np.flatnonzero(steps > 1.75 * np.median(steps))).size:
            place = self._place(known[gaps[0] + 1])
            message = f"{place}: column {clock!r} skips ahead ({gaps.size:,} such gaps in all)"
            warnings.warn(f"{message}; rows are taken as evenly spaced", stacklevel=2)
        return backwards

    def _counts_time(self, name: str) -> bool:
        if self.kinds[name] != "number":
            return False
        stem = _stem(name)
        if _CALENDAR.fullmatch(stem) or stem in ("time", "timestamp", "date", "year", "step"):
            return True
        if not _CLOCK.fullmatch(stem) and name != next(iter(self.kinds)):
            return False
        steps = np.diff(to_numbers(self.cells[name].iloc[:1000], self.separator))
        if not steps.size or max(np.mean(steps > 0), np.mean(steps < 0)) < 0.85:
            return False
        even = np.mean(np.isclose(steps, np.nanmedian(steps), rtol=0.02, atol=0)) > 0.85
        counter = even and len(steps) > 6 and (np.nanmedian(steps) > 0 or not self.has_header)
        return bool(counter or _CLOCK.fullmatch(stem))

    def _numbers(self, name: str) -> Floats:
        try:
            return to_numbers(self.cells[name], self.separator)
        except InputError as error:
            raise InputError(f"{self.source}, column {name!r}, {error}") from None

    def _place(self, row: Any) -> str:
        return f"{self.source}, {self.cells.index.name} {self.cells.index[row]}"


def text_table(text: str, source: str) -> Table:
    """A table from delimited text, with or without a header, titles, comments or empty rows."""
    text = re.sub(r'(?m)^""$', "NaN", text)  # how a gap in a single column is saved
    try:
        layout = find_layout(text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES])
        width, body = len(layout.kinds), COMMENT.sub("", text.split("\n", layout.first)[-1])
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            cells = pd.read_csv(
                io.StringIO(without_footer(body, layout)),
                sep=layout.separator,
                names=range(width + 1),  # one more, to catch rows that are too long
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
                dtype={c: str for c, kind in enumerate(layout.kinds) if kind == "date"},
            )
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        raise InputError(f"cannot read {source} as a table: {str(error).strip()}") from None
    cells.index = pd.RangeIndex(layout.first + 1, layout.first + 1 + len(cells), name="line")
    cells = cells.dropna(how="all")
    if (long := cells.pop(width).notna()).any():
        raise InputError(
            f"{source}, line {long.idxmax()} has more than the {width} cells of the rest"
        )
    names = layout.names or _default_names(width)
    used = [c for c in range(width) if layout.kinds[c] != "missing" or cells[c].notna().any()]
    if repeated := [names[c] for c in used if names.count(names[c]) > 1]:
        raise InputError(f"{source} has two columns named {repeated[0]!r}")
    kinds: dict[str, Kind] = {
        names[c]: "number" if layout.kinds[c] == "missing" else layout.kinds[c] for c in used
    }
    cells = cells[used].set_axis(list(kinds), axis="columns")
    return Table(source, cells, kinds, layout.names is not None, layout.separator)


def array_table(array: np.ndarray, source: str) -> Table:
    """A table from (rows,) or (rows, columns) of numbers."""
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "iufb":
        raise InputError(f"{source} must hold rows of numbers, not {array.dtype} {array.shape}")
    array = array.reshape(len(array), -1)
    cells = pd.DataFrame(array.astype(float), columns=_default_names(array.shape[1]))
    return Table(source, cells.rename_axis("row"), dict.fromkeys(cells.columns, "number"), False)


def _default_names(count: int) -> list[str]:
    return [f"column{n + 1}" for n in range(count)]


def _stem(name: str) -> str:
    """A name without its unit."""
    return re.sub(r"\s*[(\[].*|[_ ]([mun]?s|sec|utc)$", "", name.strip().casefold())
