"""A table that comes down a pipe, handed on as soon as its lines arrive."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isinf, nan

import numpy as np

from bitpond.host.tables.cells import NUMERIC, decimal_mark, number, shown_mark, usual_unit
from bitpond.host.tables.choices import Choices
from bitpond.host.tables.layout import SAMPLE_LINES, SPACES, split
from bitpond.host.tables.names import same_name
from bitpond.host.tables.text import layout_of, logged_names, text_table, unlogged
from bitpond.model import InputError, Roles
from bitpond.model.base.spec import Floats

from .roles import follow_roles

SOURCE = "standard input"
MAX_LINE = 1 << 20


@dataclass(frozen=True)
class Batch:
    """Rows of one sequence, with their time and sequence cells, and whether it `ends` with them."""

    inputs: Floats
    targets: Floats | None
    keys: list[list[str]]
    ends: bool


@dataclass
class Stream:
    """Its first lines are read as a file is, which settles how to read the rest.

    Rows cannot be put in order here. A sequence ends where its column changes or, with
    `blank_ends`, at an empty line. `missing` counts the values that were.
    """

    source: io.BufferedIOBase
    roles: Roles
    choices: Choices
    with_targets: bool = False
    blank_ends: bool = False
    missing: int = 0
    _remark: str = ""
    _head: list[str] = field(default_factory=list)

    def key_names(self) -> list[str]:
        """The time and sequence columns. This waits for the header, or else for the first row."""
        self._arrivals = self._lines()
        for lines in self._arrivals:
            self._head += lines
            if (keys := self._keys_in_head()) is not None:
                self._keys = keys * (not self.blank_ends or any(map(self._is_sequence, keys)))
                return self._keys
        raise self._settle() or InputError(f"{SOURCE} is empty")

    def batches(self) -> Iterator[Batch]:
        """The rows that have come, whenever some have. Call `key_names` first."""
        while problem := self._settle():
            if (lines := next(self._arrivals, None)) is None or len(self._head) > SAMPLE_LINES:
                raise problem
            self._head += lines
        self._line, self._last = self._layout.first - 1, [nan] * len(self.roles.inputs)
        self._rows: list[list[float]] = []
        self._cells: list[list[str]] = []
        self._sequences: dict[tuple[str, ...], None] = {}
        yield from self._read(self._head[self._line :])
        for lines in self._arrivals:
            yield from self._read(lines)
        yield self._batch(ends=True)

    def _is_sequence(self, name: str) -> bool:
        return bool(same_name(getattr(self, "_found", self.roles).sequence, name))

    def _lines(self) -> Iterator[list[str]]:
        encoding, rest = self.choices.encoding or "utf-8-sig", ""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        while chunk := self.source.read1(1 << 16):
            try:
                *lines, rest = (rest + decoder.decode(chunk)).split("\n")
            except UnicodeError as error:
                raise InputError(f"{SOURCE} cannot be decoded ({error}): give --encoding") from None
            if len(rest) > MAX_LINE:
                raise InputError(f"{SOURCE} has a line of more than {MAX_LINE:,} characters")
            yield lines
        yield [rest] * bool(rest)

    def _keys_in_head(self) -> list[str] | None:
        if not (problem := self._settle()):
            return [*(self._found.time or ()), *self._found.sequence]
        if len(self._head) > SAMPLE_LINES or "has no column '" in str(problem):
            raise problem
        for line in self._head[-1:]:  # a header that has no row below it yet
            for names in (split(line, s) for s in self.choices.separator or ",;\t| \x1f"):
                if all(same_name(names, name) for name in self.roles.inputs):
                    keys = (*(self.roles.time or ()), *self.roles.sequence)
                    return list(filter(None, (same_name(names, name) for name in keys)))
        return None

    def _settle(self) -> InputError | None:
        """Work out the layout and the roles from the lines so far, or say why not."""
        head, told = self._head[:SAMPLE_LINES], self.choices
        if len(self.roles.inputs) > 1 and all(re.fullmatch(r"[-\d]+,[-\d]+|", s) for s in head):
            told = replace(told, separator=told.separator or ",")
        try:
            self._logged = logged_names(head)
            lines = [unlogged(line, self._logged) for line in head] if self._logged else head
            self._layout = layout_of(lines, told, self._logged)
            # Bad lines are to be met in their turn, after those before them have been answered.
            width, first = len(self._layout.names), self._layout.first
            fit = [
                s if len(self._layout.split(t)) <= width else ""
                for s, t in zip(head, lines, strict=True)
            ]
            table = text_table("\n".join(head[:first] + fit[first:]), SOURCE, told)
            account = follow_roles(table, self.roles, told)
        except (InputError, csv.Error) as problem:
            return InputError(problem if SOURCE in str(problem) else f"{SOURCE}: {problem}")
        order, self._found, kinds = account.order, account.roles, account.table.kinds
        titled = not table.has_header and "text" in kinds.values() and len(table) < 3
        if titled or not all(kinds[name] in NUMERIC for name in self._found.inputs):
            return InputError(f"{SOURCE} has no row with a number for each input")
        if (np.diff(order.rows) < 0).any():
            raise InputError(
                f"{SOURCE} is answered as it comes, so needs each sequence's rows together and "
                "oldest first. Give the data as a file, or --time none to take them as they are"
            )
        self._names = list(account.table.kinds)
        names = [*self._found.inputs, *self._found.targets * self.with_targets]
        self._columns = [self._names.index(name) for name in names]
        rows = [
            self._layout.split(line) for line in lines[first - 1 :] if self._layout.is_row(line)
        ]
        cells = [[row[c] for row in rows if c < len(row)] for c in self._columns]
        self._units = list(map(usual_unit, cells))
        shown = any(shown_mark(cell) for row in rows for cell in row)
        self._decimal = told.decimal or (table.form["decimal"] if shown else None)
        return None

    def _read(self, lines: list[str]) -> Iterator[Batch]:
        keys = [self._names.index(name) for name in self._keys if name in self._names]
        sequence = [self._names.index(name) for name in self._found.sequence]
        for written in lines:
            self._line += 1
            line = unlogged(written, self._logged) if self._logged else written
            if self.blank_ends and not line.strip():
                yield self._batch(ends=True)
            if not self._layout.is_row(line):
                continue
            if self._remark:
                yield self._batch(ends=False)
                raise InputError(f"{SOURCE}, {self._remark} is not a row, and more lines follow it")
            if re.search("[a-z]{3}", line) and self._layout.is_closing(line):
                self._remark = f"line {self._line}: {line.strip()[:60]!r}"
                continue
            try:
                cells = self._layout.split(line)
                if (self._found.time or sequence) and not any(cells):
                    continue
                values = self._values(cells)
                key = tuple(cells[c] for c in sequence)
            except (ValueError, IndexError, csv.Error) as error:
                yield self._batch(ends=False)
                cause = f": {error}" if isinstance(error, InputError) else ""
                raise InputError(
                    f"{SOURCE}, line {self._line}: {written.strip()[:60]!r} is not "
                    f"{len(self._names)} column(s) with a finite number for each input{cause}"
                ) from None
            if key != next(reversed(self._sequences), None):
                yield self._batch(ends=bool(self._sequences))
                if key in self._sequences:
                    raise InputError(
                        f"{SOURCE}, line {self._line} goes on with an earlier sequence: "
                        "give such data as a file"
                    )
                self._sequences[key] = None
            self._rows.append(values)
            self._cells.append([cells[c] if c < len(cells) else "" for c in keys])
        yield self._batch(ends=False)

    def _values(self, cells: list[str]) -> list[float]:
        width = len(self._names)
        if any(cells[width:]) or (self._layout.separator == SPACES and len(cells) < width):
            raise ValueError
        texts = [cells[c] for c in self._columns]
        if not self._decimal and any("." in text or "," in text for text in texts):
            self._decimal = decimal_mark([[text] for text in texts], self._layout.separator)
        pairs = zip(texts, self._units, strict=True)
        values = [number(text, self._decimal or ".", unit) for text, unit in pairs]
        if any(map(isinf, values)):
            raise ValueError
        return values

    def _batch(self, ends: bool) -> Batch:
        """The rows that wait. A missing input holds its last value, or waits for its first."""
        count, rows = len(self._last), np.reshape(self._rows, (-1, len(self._columns)))
        inputs, gaps = np.vstack([self._last, rows[:, :count]]), np.isnan(rows).sum()
        if gaps:
            known = ~np.isnan(inputs)
            at = np.where(known, np.arange(len(inputs))[:, None], known.argmax(axis=0))
            inputs = np.take_along_axis(inputs, np.maximum.accumulate(at), axis=0)
        if len(rows) and np.isnan(inputs[-1]).any():
            if ends:
                name = self.roles.inputs[np.isnan(inputs[-1]).argmax()]
                raise InputError(f"{SOURCE}, line {self._line}: {name!r} has had no value")
            return Batch(inputs[:0], None, [], False)
        targets = rows[:, count:] if len(self._columns) > count else None
        batch = Batch(inputs[1:], targets, self._cells, ends)
        self._rows, self._cells, self.missing = [], [], self.missing + int(gaps)
        self._last = [nan] * count if ends else inputs[-1].tolist()
        return batch
