"""Named columns of cells, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bitpond.model import InputError
from bitpond.model.base.spec import Floats

from .cells import Kind, kind_of, number, usual_kind, usual_unit
from .names import lookup, no_column, plain

SAMPLE_ROWS = 200
CASE = "case"


@dataclass(frozen=True)
class Table:
    """The index of `cells` is each row's line in the file. Cells are read when asked for.

    `form` says how the file was parsed, and `notes` what in it was passed over. `groups` are
    names for several columns, such as an array's. In a table of `cases`, the file held a
    sequence to a line or slice, and the column `CASE` was made to number them.
    """

    source: str
    cells: Any
    kinds: dict[str, Kind]
    has_header: bool
    form: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    cases: bool = False
    _values: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    def select(self, typed: Sequence[str] | str) -> list[str]:
        """The columns that a user names. In one text, commas part names unless a name has them."""
        if not isinstance(typed, str):
            return [column for name in typed for column in self.select(name)]
        pieces, names, found = typed.split(","), list(self.kinds), []
        groups = {plain(name): columns for name, columns in self.groups.items()}
        while pieces:
            for count in range(min(len(pieces), 4), 0, -1):
                name = ",".join(pieces[:count]).strip()
                column = lookup(names, name) if name else None
                if column or not name or plain(name) in groups:
                    found += [column] if column else groups.get(plain(name), [])
                    break
            else:
                raise no_column(names, name, self.source)
            del pieces[:count]
        return found

    def values(self, name: str) -> Floats:
        """A column as numbers: NaN where a cell is missing, and infinity where it is no number."""
        if name not in self._values:
            column = self.cells[name]
            if pd.api.types.is_numeric_dtype(column):
                self._values[name] = np.asarray(column, float)
            else:
                codes, cells = pd.factorize(column.to_numpy(object))
                texts = [str(cell) for cell in cells]
                unit = usual_unit(texts[:SAMPLE_ROWS]) if self.kinds[name] == "quantity" else ""
                values = [self._number(text, unit) for text in texts]
                self._values[name] = np.array([*values, np.nan])[codes]
        return self._values[name]

    def _number(self, cell: str, unit: str) -> float:
        try:
            return number(cell, self.form.get("decimal", "."), unit)
        except ValueError:
            return np.inf

    def numbers(self, names: Sequence[str], *, gaps: bool = False) -> Floats:
        """Some columns as (rows, columns). Only with `gaps` may cells be missing, and so NaN."""
        for name in names:
            values = self.values(name)
            if (bad := np.flatnonzero(np.isinf(values) if gaps else ~np.isfinite(values))).size:
                cell, needed = str(self.cells[name].iloc[bad[0]]), "a finite number is needed"
                if kind_of(cell) == "number" and {*cell} & {*".,"} and "e" not in cell.lower():
                    mark = "comma" if self.form.get("decimal") == "," else "point"
                    needed = f"the file's numbers have a decimal {mark}"
                problem = "is empty or NaN" if np.isnan(values[bad[0]]) else f"holds {cell[:40]!r}"
                raise InputError(
                    f"{self.place(bad[0])}, column {name!r} {problem}, where {needed} "
                    f"({bad.size:,} such in all)"
                )
        return np.column_stack([self.values(name) for name in names])

    def codes(self, name: str) -> tuple[Any, list[Any]]:
        """Each row's index, or -1 if it is empty, in a list of whole numbers or texts."""
        column = self.cells[name]
        if pd.api.types.is_numeric_dtype(column):
            codes, found = pd.factorize(column.to_numpy())
            whole = np.isfinite(found).all() and not (found % 1).any()
            return codes, [int(n) if whole else str(n) for n in found.tolist()]
        codes, cells = pd.factorize(column.to_numpy(object))
        again, texts = pd.factorize(np.array([str(c).strip() or None for c in cells], object))
        return np.append(again, -1)[codes], list(texts)

    def labels(self, name: str) -> list[Any]:
        """A column's cells as they stand, as whole numbers or text. None may be empty."""
        codes, found = self.codes(name)
        self.check_filled(name, codes < 0)
        return list(np.array(found, object)[codes])

    def check_filled(self, name: str, empty: Any) -> None:
        """Refuse a column in which some rows are `empty`."""
        if empty.any():
            raise InputError(f"{self.place(empty.argmax())}, column {name!r} is empty")

    def place(self, row: Any) -> str:
        """Where a row is in the file."""
        return f"{self.source}, {self.cells.index.name} {self.cells.index[row]}"

    def renamed(self, names: Sequence[str]) -> "Table":
        """The table with other names for its columns."""
        kinds = dict(zip(names, self.kinds.values(), strict=True))
        return replace(self, cells=self.cells.set_axis(list(names), axis="columns"), kinds=kinds)


def column_kind(column: Any) -> Kind:
    """What a whole column is, by cells from all along it."""
    filled = column.dropna()
    if len(filled) and pd.api.types.is_numeric_dtype(column):
        return "number"
    return usual_kind(map(str, filled.iloc[:: len(filled) // SAMPLE_ROWS + 1]))


def frame_table(frame: Any, source: str, form: str, has_header: bool = True, **more: Any) -> Table:
    """A table from a data frame. Its rows count from 1, unless its index is of lines."""
    if not frame.size:
        raise InputError(f"{source} is empty")
    if frame.index.name != "line":
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    kinds = {name: column_kind(frame[name]) for name in frame.columns}
    return Table(source, frame, kinds, has_header, {"format": form}, **more)


def case_table(
    cases: Sequence[Floats], labels: Any, source: str, form: str, lines: Any = None, **more: Any
) -> Table:
    """A table from sequences of (steps, channels), less the empty steps that pad their ends."""
    lengths = [len(case) - int(np.isnan(case[::-1]).all(axis=1).argmin()) for case in cases]
    values = np.concatenate([case[:length] for case, length in zip(cases, lengths, strict=True)])
    frame = pd.DataFrame(values, columns=[f"x{c}" for c in range(values.shape[1])])
    frame[CASE] = np.repeat(np.arange(1, len(cases) + 1), lengths)
    if labels is not None:
        frame[labels.name] = labels.to_numpy().repeat(lengths)
    if lines is not None:
        frame.index = pd.Index(np.repeat(lines, lengths), name="line")
    return frame_table(frame, source, form, has_header=False, cases=True, **more)
