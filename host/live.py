"""Rows of numbers from a pipe, handed on as soon as they arrive."""

import csv
import re
from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

from bitpond.model import Design, InputError
from bitpond.model.base.spec import Floats

from .cells import find_column, kind_of

MAX_LINE = 1 << 20


def live_rows(source: BufferedIOBase, design: Design) -> Iterator[tuple[Floats, bool]]:
    """Batches of a design's inputs, each with whether an empty line or the end came after it.

    A first line that is not numbers is a header, by which columns are matched.
    """
    parser, number = None, 0
    for lines in _arrivals(source):
        rows: list[list[float]] = []
        for line in lines:
            number += 1
            if not line.strip():
                yield np.reshape(rows, (-1, len(design.inputs))), True
                rows = []
            elif line.startswith("#"):
                continue
            elif parser or not (parser := _Parser(line, design)).has_header:
                try:
                    rows.append(parser.numbers(line, number))
                except InputError:
                    yield np.reshape(rows, (-1, len(design.inputs))), False
                    raise
        yield np.reshape(rows, (-1, len(design.inputs))), False
    yield np.zeros((0, len(design.inputs))), True


def _arrivals(source: BufferedIOBase) -> Iterator[list[str]]:
    rest = b""
    while chunk := source.read1(1 << 16):
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > MAX_LINE:
            raise InputError(f"standard input has a line of more than {MAX_LINE:,} bytes")
        yield [line.decode("utf-8-sig", "replace") for line in lines]
    yield [rest.decode("utf-8-sig", "replace")] * bool(rest)


class _Parser:
    """Takes its separator and its columns from the first line."""

    def __init__(self, line: str, design: Design) -> None:
        self._separator = next((s for s in "\t;|," if s in line), None)
        wanted = [channel.name for channel in design.inputs]
        # A lone name may hold spaces.
        cells = [line.strip()] if [line.strip().strip('"')] == wanted else self._cells(line)
        self.has_header, self._width = "text" in map(kind_of, cells), len(cells)
        if self.has_header and design.settings.get("named_inputs"):
            names = [cell.strip('"') for cell in cells]
            self._columns = [names.index(find_column(names, n, "standard input")) for n in wanted]
        elif len(cells) == len(wanted):
            self._columns = list(range(len(cells)))
        else:
            raise InputError(
                f"the design has {len(wanted)} inputs and standard input has {len(cells)} columns, "
                "and they cannot be matched by name"
            )

    def _cells(self, line: str) -> list[str]:
        cells = (
            next(csv.reader([line.strip("\r")], delimiter=self._separator))
            if self._separator
            else line.split()
        )
        return [cell.strip() for cell in cells]

    def numbers(self, line: str, number: int) -> list[float]:
        """The inputs in a line. A decimal comma is read only where a separator rules out doubt."""
        try:
            cells = self._cells(line)
            if len(cells) == self._width:
                decimal = "," if self._separator in ("\t", ";", "|") else "."
                texts = [cells[c] for c in self._columns]
                values = [float(re.sub(re.escape(decimal), ".", text)) for text in texts]
                if np.isfinite(values).all():
                    return values
        except (ValueError, csv.Error):
            pass
        raise InputError(
            f"standard input, line {number}: {line.strip()[:60]!r} is not {self._width} "
            "column(s) with a finite number for each input"
        )
