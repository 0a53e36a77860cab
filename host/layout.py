"""Finding the table in a text file: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from bitpond.model import InputError

from .cells import Kind, kind_of

SPACES = r"\s+"
ONE_COLUMN = "\x1f"
FOOTER_LINES = 200
COMMENT = re.compile(r"^(#(?![A-Z/0]+[!?]?(,|;|$)).*|[-=_]{4,} *|```\w*)$", re.MULTILINE)
"""A remark or a ruled line, but not a spreadsheet's error such as #DIV/0!."""
_UNIT = re.compile(
    r"[\[(].*[\])]|[munµk]?(s|v|a|hz|g|m|w|pa)|sec(ond)?s?|volts?|amps?|(°|deg ?)[cf]?|%|-?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """`first` counts lines from 0. `names` is None where the table has no header."""

    separator: str
    first: int
    names: list[str] | None
    kinds: list[Kind]


def find_layout(lines: list[str]) -> Layout:
    """The layout of a table, from its first lines."""
    written = {n: line for n, line in enumerate(lines) if re.search(r"[^\s,;|\"=-]", line)}
    body = [line for line in written.values() if not COMMENT.match(line)]
    body = body[len(body) // 2 :]
    if not body:
        raise InputError("it is empty")
    separator = next(
        (s for s in "\t;|," if _mostly([len(_split(line, s)) > 1 for line in body])), None
    )
    if separator is None:
        spaced = _mostly([len(line.split()) > 1 and _has_number(line.split()) for line in body])
        grouped = all(kind_of(line) == "number" for line in body)  # as in 1 234,5
        separator = SPACES if spaced and not (grouped and "," in "".join(body)) else ONE_COLUMN
    layout = _layout(written, separator)
    if separator == "," and all(
        re.fullmatch(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?", b.strip()) for b in body
    ):
        return layout if _two_columns(layout, lines, body) else _layout(written, ONE_COLUMN)
    return layout


def without_footer(body: str, layout: Layout) -> str:
    """A table's rows, less any closing remarks: last lines that are several words of text."""

    def is_remark(line: str) -> bool:
        cells = [cell for cell in _split(line, layout.separator) if cell]
        texts = [kind_of(cell) == "text" for cell in cells]
        if layout.separator == SPACES and layout.kinds[0] != "text" and len(cells) > 1:
            return texts[0] and _mostly(texts)
        return not cells or (texts == [True] and " " in cells[0])

    lines = body.rsplit("\n", FOOTER_LINES)
    while len(lines) > 1 and is_remark(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _two_columns(layout: Layout, lines: list[str], body: list[str]) -> bool:
    """Whether rows like 12,5 are two whole numbers, or one with a decimal comma."""
    if layout.names:
        return True
    if layout.first or any(
        "," not in line or re.search(r",0\d|,\d{10}|^-0,", line) for line in body
    ):
        return False
    firsts = [int(line.split(",")[0]) for line in body]
    steps = {b - a for a, b in pairwise(firsts)}
    if len(firsts) > 2 and len(steps) == 1 and 0 not in steps:
        return True  # the first column counts rows or years
    raise InputError(
        f"line 1: {lines[0].strip()!r} could be two numbers or one with a decimal comma; "
        "add a header row that names the columns"
    )


def _layout(lines: dict[int, str], separator: str) -> Layout:
    rows = {n: _split(line.lstrip("#"), separator) for n, line in lines.items()}
    data = [n for n in rows if not COMMENT.match(lines[n])]
    sample = [rows[n] for n in data[len(data) // 2 :]]
    width = Counter(map(len, sample)).most_common(1)[0][0]
    kinds = [_usual([row[c] for row in sample if len(row) == width]) for c in range(width)]
    if "number" not in kinds:
        raise InputError("it has no column of numbers")

    def agreement(n: int) -> list[bool]:
        cells = zip(map(kind_of, rows[n] + [""] * width), kinds, strict=False)
        return [found == kind for found, kind in cells if kind in ("number", "date")]

    def damaged_data(n: int) -> bool:
        gap = all(kind_of(cell) == "missing" for cell in rows[n])
        spoilt = width == 1 and bool(re.search(r"^#|\d[.,\uff0e]\d+$", lines[n])) and n != data[0]
        return (
            gap
            or spoilt
            or (len(rows[n]) >= width and any(agreement(n)) and not _numbered(rows[n]))
        )

    whole = (i for i, n in enumerate(data) if all(agreement(n)))
    if (start := next(whole, None)) is None:
        raise InputError("none of its first rows has a number in every column of numbers")
    while start and damaged_data(data[start - 1]):  # left in, to be refused by its line number
        start -= 1
    above = [(n, rows[n]) for n in rows if n < data[start]]
    filled = max(c for c, kind in enumerate(kinds) if kind != "missing") + 1
    headers = [
        (row + [""] * width)[:width]
        for n, row in above
        if len(row) >= filled and row[filled - 1] and not any(row[width:])
        if n in data or width > 1 or " " not in row[0]
    ]
    if len(headers) > 1 and width > 1 and all(_UNIT.fullmatch(cell) for cell in headers[-1]):
        headers.pop()
    return Layout(separator, data[start], headers[-1] if headers else None, kinds)


def _has_number(cells: list[str]) -> bool:
    return "number" in map(kind_of, cells)


def _numbered(row: list[str]) -> bool:
    """Whether this is the header that pandas writes for an index and columns without names."""
    return len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]


def _split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line, separator = re.sub(SPACES, " ", line.strip()), " "
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [""])
    ]


def _usual(cells: list[str]) -> Kind:
    kinds = Counter(kind for kind in map(kind_of, cells) if kind != "missing")
    if kinds["number"] > max(kinds.total() / 5, kinds["date"]):
        return "number"  # so that its bad cells are refused, and the column not passed over
    return kinds.most_common(1)[0][0] if kinds else "missing"


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > len(flags) / 2
