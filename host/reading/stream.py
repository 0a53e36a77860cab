"""A table that comes down a pipe, handed on as soon as its lines arrive."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from math import isinf, nan
from operator import mul

import numpy as np

from bitpond.host.tables.cells import NUMERIC, decimal_mark, number, shown_mark, usual_unit
from bitpond.host.tables.choices import SEPARATORS, Choices
from bitpond.host.tables.layout import SAMPLE_LINES
from bitpond.host.tables.lines import SPACES, split
from bitpond.host.tables.names import same_name
from bitpond.host.tables.text import layout_of, logged_names, text_table, unlogged
from bitpond.model import InputError, Roles
from bitpond.model.base.spec import Floats

from .roles import follow_roles

SOURCE = "standard input"
MAX_LINE = 1 << 20
ORDER_LINES = 6
_WORD = re.compile("[a-z]{3}")


@dataclass(frozen=True)
class Batch:
    """Rows of one sequence, with their time and sequence cells, and whether it `ends` with them."""

    inputs: Floats
    targets: Floats | None
    keys: list[list[str]]
    ends: bool


class NotYet(InputError):
    """The lines so far are no table, though they may become one."""


class Opening:
    """What a stream's first lines, read as a file is, settle for the rest."""

    def __init__(self, head: list[str], trained: Roles, told: Choices, with_targets: bool) -> None:
        if len(trained.inputs) > 1 and all(re.fullmatch(r"[-\d]+,[-\d]+|", s) for s in head):
            told = replace(told, separator=told.separator or ",")
        try:
            self.logged = logged_names(head)
            lines = list(map(self.plain, head))
            self.layout = layout = layout_of(lines, told, self.logged)
            # Long lines are met in their turn, after those before them have been answered.
            fit = [
                n < layout.first or len(layout.split(s)) <= len(layout.names)
                for n, s in enumerate(lines)
            ]
            table = text_table("\n".join(map(mul, head, fit)), SOURCE, told)
        except (InputError, csv.Error) as problem:
            raise NotYet(problem if SOURCE in str(problem) else f"{SOURCE}: {problem}") from None
        if not table.has_header and "text" in table.kinds.values() and len(table) < 3:
            raise NotYet(f"{SOURCE} has no row of numbers")  # a title, perhaps
        account = follow_roles(table, trained, told)
        self.roles, self.names = account.roles, list(account.table.kinds)
        if not all(account.table.kinds[name] in NUMERIC for name in self.roles.inputs):
            raise NotYet(f"{SOURCE} has no row with a number for each input")
        if (np.diff(account.order.rows) < 0).any():
            raise InputError(
                f"{SOURCE} is answered as it comes, so needs each sequence's rows together and "
                "oldest first. Give the data as a file, or --time none to take them as they are"
            )
        self.columns = self.places([*self.roles.inputs, *self.roles.targets * with_targets])
        rows = [layout.split(line) for line in lines[layout.first - 1 :] if layout.is_row(line)]
        self._units = [usual_unit(row[c] for row in rows if c < len(row)) for c in self.columns]
        shown = any(shown_mark(cell) for row in rows for cell in row)
        self._decimal = told.decimal or (table.form["decimal"] if shown else None)

    def plain(self, line: str) -> str:
        """A line without the marks of a serial log."""
        return unlogged(line, self.logged) if self.logged else line

    def places(self, names: Sequence[str]) -> list[int]:
        """Where some columns are."""
        return [self.names.index(name) for name in names]

    def values(self, cells: list[str]) -> list[float]:
        """The inputs and any targets in a row, or else a ValueError."""
        width = len(self.names)
        if any(cells[width:]) or (len(cells) < width and self.layout.separator == SPACES):
            raise ValueError
        texts = [cells[c] for c in self.columns]
        if not self._decimal and any("." in text or "," in text for text in texts):
            self._decimal = decimal_mark([[text] for text in texts], self.layout.separator)
        values = list(map(number, texts, repeat(self._decimal or "."), self._units))
        if any(map(isinf, values)):
            raise ValueError
        return values


class Stream:
    """Making one waits for its header or first row, which gives the time and sequence `keys`.

    Rows cannot be put in order here. A sequence ends where its column changes or, for a design
    that answers `per_sequence`, at an empty line. `missing` counts the values that were.
    """

    def __init__(
        self,
        source: io.BufferedIOBase,
        roles: Roles,
        choices: Choices,
        *,
        with_targets: bool = False,
        per_sequence: bool = False,
    ) -> None:
        self._arrivals, self._per_sequence = _lines(source, choices.encoding), per_sequence
        self._head: list[str] = []
        self._open: Callable[[], Opening] = lambda: Opening(
            self._head[:SAMPLE_LINES], roles, choices, with_targets
        )
        self._rows: list[list[float]] = []
        self._cells: list[list[str]] = []
        self._sequences: dict[tuple[str, ...], None] = {}
        self._last, self._line, self._remark, self.missing = [nan] * len(roles.inputs), 0, "", 0
        while not (found := self._opened() or _in_header(self._head, roles, choices)):
            self._wait()
        found = found.roles if isinstance(found, Opening) else found
        self.keys = [*(found.time or ()), *found.sequence] * bool(
            found.sequence or not per_sequence
        )

    def batches(self) -> Iterator[Batch]:
        """The rows that have come, whenever some have."""
        while not (opening := self._opened()):
            self._wait()
        self._line = opening.layout.first - 1
        yield from self._read(opening, self._head[self._line :])
        for lines in self._arrivals:
            if len(self._head) < ORDER_LINES:
                self._head += lines
                self._opened()  # which refuses rows that turn out not to be oldest first
            yield from self._read(opening, lines)
        yield self._batch(opening, ends=True)

    def _opened(self) -> Opening | None:
        try:
            return self._open()
        except NotYet:
            return None

    def _wait(self) -> None:
        """For more lines. If none will help, say what is wrong with those so far."""
        if len(self._head) > SAMPLE_LINES or (lines := next(self._arrivals, None)) is None:
            self._open()
        else:
            self._head += lines

    def _read(self, opening: Opening, lines: list[str]) -> Iterator[Batch]:
        layout, roles = opening.layout, opening.roles
        keys, sequence = (
            opening.places([n for n in self.keys if n in opening.names]),
            opening.places(roles.sequence),
        )
        for written in lines:
            self._line += 1
            line = opening.plain(written)
            if not (line[:1].isalnum() or layout.is_row(line)):
                if self._per_sequence and not line.strip():
                    yield self._batch(opening, ends=True)
                continue
            try:
                cells = layout.split(line)
                if self._remark:
                    raise InputError(f"{self._remark} above it is no row")
                if (roles.time or sequence) and not any(cells):
                    continue
                if _WORD.search(line) and layout.is_closing(line):
                    self._remark = repr(line.strip()[:60])
                    continue
                values, key = opening.values(cells), tuple([cells[c] for c in sequence])
            except (ValueError, IndexError, csv.Error) as error:
                yield self._batch(opening, ends=False)
                cause = f"is not {len(opening.names)} column(s) with a finite number for each input"
                cause = f"cannot be read: {error}" if isinstance(error, InputError) else cause
                raise InputError(
                    f"{SOURCE}, line {self._line}: {written.strip()[:60]!r} {cause}"
                ) from None
            if key != next(reversed(self._sequences), None):
                yield self._batch(opening, ends=bool(self._sequences))
                if key in self._sequences:
                    raise InputError(
                        f"{SOURCE}, line {self._line} goes on with an earlier sequence: "
                        "give such data as a file"
                    )
                self._sequences[key] = None
            self._rows.append(values)
            self._cells.append([cells[c] if c < len(cells) else "" for c in keys])
        yield self._batch(opening, ends=False)

    def _batch(self, opening: Opening, ends: bool) -> Batch:
        """The rows that wait. A missing input holds its last value, or waits for its first."""
        count, rows = len(self._last), np.reshape(self._rows, (-1, len(opening.columns)))
        inputs, gaps = np.vstack([self._last, rows[:, :count]]), np.isnan(rows).sum()
        if gaps:
            known = ~np.isnan(inputs)
            at = np.where(known, np.arange(len(inputs))[:, None], known.argmax(axis=0))
            inputs = np.take_along_axis(inputs, np.maximum.accumulate(at), axis=0)
        if len(rows) and np.isnan(inputs[-1]).any():
            if ends:
                name = opening.roles.inputs[np.isnan(inputs[-1]).argmax()]
                raise InputError(f"{SOURCE}, line {self._line}: {name!r} has had no value")
            return Batch(inputs[:0], None, [], False)
        targets = rows[:, count:] if len(opening.columns) > count else None
        batch = Batch(inputs[1:], targets, self._cells, ends)
        self._rows, self._cells, self.missing = [], [], self.missing + int(gaps)
        self._last = [nan] * count if ends else inputs[-1].tolist()
        return batch


def _lines(source: io.BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines that have come, whenever some bytes have."""
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")()
    text, rest = io.IncrementalNewlineDecoder(decoder, translate=True), ""
    while chunk := source.read1(1 << 16):
        try:
            *lines, rest = (rest + text.decode(chunk)).split("\n")
        except UnicodeError as error:
            raise InputError(f"{SOURCE} cannot be decoded ({error}): give --encoding") from None
        if len(rest) > MAX_LINE:
            raise InputError(f"{SOURCE} has a line of more than {MAX_LINE:,} characters")
        yield lines
    yield [rest] * bool(rest)


def _in_header(head: list[str], trained: Roles, told: Choices) -> Roles | None:
    """The design's time and sequence columns, in a header that has no row below it yet."""
    for separator in (
        (told.separator or SEPARATORS.values()) if head and len(head[-1]) < 1 << 16 else ()
    ):
        names = split(head[-1], separator)
        if all(same_name(names, name) for name in trained.inputs):
            time, sequence = (
                list(filter(None, (same_name(names, name) for name in role or ())))
                for role in (trained.time, trained.sequence)
            )
            return Roles(time=time, sequence=sequence)
    return None
