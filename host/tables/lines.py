"""A text's lines, and the cells in them."""

import csv
import re
from collections.abc import Iterator

from .choices import SEPARATORS

SPACES = SEPARATORS["space"]
ONE_COLUMN = SEPARATORS["none"]
RULED = re.compile(r"(?=[-=_+|: ]*?[-=_]{3})[-=_+|: ]++|```\w*|#+\s*")
COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]?([,;\t]|$))")
"""A remark, but not a spreadsheet's error such as #DIV/0!."""


def split(line: str, separator: str) -> list[str]:
    """A line's cells, as a spreadsheet would take them."""
    if separator == SPACES:
        line = " ".join(line.split())
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [""])
    return [cell.strip() for cell in cells]


def whole_lines(head: list[str]) -> Iterator[tuple[int, str]]:
    """Lines with their numbers. One that ends within a quoted cell is joined to the next few."""
    end = 0
    for start, line in enumerate(head):
        if start >= end:
            open_cell = line.count('"') % 2 and re.search(r'(^|[,;\t|]) *"[^"]*$', line)
            closing = (n for n in range(start + 1, len(head))[:5] if head[n].count('"') % 2)
            end = 1 + (next(closing, start) if open_cell else start)
            yield start + 1, " ".join(head[start:end])


def mostly(flags: list[bool]) -> bool:
    """Whether over half are true."""
    return sum(flags) > len(flags) / 2
