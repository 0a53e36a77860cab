"""Finding the table in a text's first lines: its separator, its header and its first row."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from bitpond.model import InputError

from .cells import NUMERIC, Kind, kind_of, usual_kind
from .choices import Choices
from .header import PROSE, find_header, is_units, names_in
from .lines import COMMENT, ONE_COLUMN, RULED, SPACES, mostly, split, whole_lines
from .names import TIME, default_names, named

SAMPLE_LINES = 400
_TOTAL = re.compile(r"((grand |sub)?totals?|sum(me)?|mean|average|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """`header` and `first` are lines, counted from 1. Without a header, `names` are made up."""

    separator: str
    header: int | None
    first: int
    names: list[str]
    kinds: list[Kind]

    def split(self, line: str) -> list[str]:
        """A line's cells."""
        return split(line, self.separator)

    def is_row(self, line: str) -> bool:
        """Whether a line below the header holds cells. One like #12,3.5 may."""
        if not line.strip() or RULED.fullmatch(line):
            return False
        if not COMMENT.match(line):
            return True
        cells = self.split(line)
        fits = len(cells) == len(self.kinds) and all(_agreement(cells, self.kinds, gaps=True))
        return self.kinds[0] in ("text", "missing") and fits

    def is_closing(self, line: str) -> bool:
        """Whether a last line is no data: bare separators, a remark or a row of totals."""
        cells = [cell for cell in self.split(line) if cell]
        texts = [kind_of(cell) in ("text", "flag") for cell in cells]
        if not cells or _TOTAL.fullmatch(cells[0]):
            return True
        if self.separator == SPACES and self.kinds[0] != "text" and len(cells) > 1:
            return texts[0] and mostly(texts)
        return texts == [True] and " " in cells[0]


def find_layout(head: list[str], choices: Choices) -> Layout:
    """The layout of a table, from its first lines."""
    lines = {n: s for n, s in whole_lines(head) if s.strip() and not RULED.fullmatch(s)}
    separator = choices.separator
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\W*', lines[min(lines)], re.IGNORECASE)):
        separator = separator or told[1]
        del lines[min(lines)]
    below = [n for n in lines if n > (choices.header or 0)]
    plain = [n for n in below if not COMMENT.match(lines[n])]
    if not any(re.search(r"\d", lines[n]) for n in plain[1:] or plain):
        plain = [n for n in below if n in plain or re.match(r"#\S", lines[n])]  # rows like #12,3.5
    data = [n for n in plain if re.search(r"[^\s,;|\"]", lines[n])][:SAMPLE_LINES]
    if not data:
        raise InputError("it is empty")
    body = [lines[n] for n in data[len(data) // 2 :]]
    layout = _layout(lines, plain, body, separator or _separator(body), choices.header)
    pairs = all(re.fullmatch(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?", line.strip()) for line in body)
    doubt = pairs and not separator and layout.separator == "," and choices.decimal != "."
    if doubt and (choices.decimal or not _two_columns(layout, lines, body)):
        return _layout(lines, plain, body, ONE_COLUMN, choices.header)
    return _checked(layout, lines) if choices.header is None else layout


def _separator(body: list[str]) -> str:
    spaced = mostly([len(cells := s.split()) > 1 and "number" in map(kind_of, cells) for s in body])
    for separator in "\t;|,":
        rows = [split(line, separator) for line in body]
        if mostly([len(row) > 1 for row in rows]):
            # In "1,5 2,25" the commas are decimal ones.
            torn = separator == "," and mostly(
                [bool(re.search(r",\d+\s+-?\d+,\d", s)) for s in body]
            )
            return SPACES if torn and spaced else separator
    whole = all(kind_of(line) in ("number", "quantity") for line in body)  # as in 1 234,5 or 3 V
    return (
        SPACES
        if spaced and not (whole and re.search(r"[^\d\s.+eE-]", "".join(body)))
        else ONE_COLUMN
    )


def _two_columns(layout: Layout, lines: dict[int, str], body: list[str]) -> bool:
    """Whether rows like 12,5 are two whole numbers, or one with a decimal comma."""
    if layout.header:
        return True
    odd = any("," not in line or re.search(r",0\d|,\d{10}|^-0,|[eE]", line) for line in body)
    if odd or layout.first > min(lines):
        return False
    firsts = [int(line.split(",")[0]) for line in body]
    steps = {b - a for a, b in pairwise(firsts)}
    if len(firsts) > 2 and len(steps) == 1 and 0 not in steps:
        return True  # the first column counts rows or years
    raise InputError(
        f"line {layout.first}: {lines[layout.first].strip()!r} could be two numbers or one with a "
        "decimal comma; add a header row, or give --separator comma or --decimal comma"
    )


def _layout(
    lines: dict[int, str], plain: list[int], body: list[str], separator: str, header: int | None
) -> Layout:
    sample = [split(line, separator) for line in body]
    width = Counter(map(len, sample)).most_common(1)[0][0]
    kinds = [
        usual_kind(cells) for cells in zip(*(r for r in sample if len(r) == width), strict=True)
    ]
    if not set(kinds) & {*NUMERIC}:
        if "missing" not in kinds or len(body) < SAMPLE_LINES // 2:
            raise InputError("it has no column of numbers")
        kinds = ["number" if kind == "missing" else kind for kind in kinds]  # they start later
    first = plain[0] if header else _first_row(lines, plain, separator, kinds)
    above = {n: names_in(lines[n], separator, width) for n in lines if n < first}
    if separator == SPACES and kinds[:2] == ["date", "date"]:  # one name may stand for both
        short = (n for n, row in above.items() if len(row) == width - 1 and named(TIME, row[0]))
        above |= {n: ["date", "time", *above[n][1:]] for n in short}
    if header and header not in above:
        raise InputError(f"line {header}, which --header names, holds no names")
    if header:  # units may follow it
        rest = (n for n in plain if not is_units(split(lines[n], separator)))
        first, names = next(rest, first), above[header]
    elif header is None:
        header, names = find_header(above, lines, separator, kinds)
    else:
        names = []
    filled = [name for name in names[width:] if name]  # a wider header's last columns are empty
    names = [*names, *[""] * width][:width] + filled
    names = [name or made for name, made in zip(names, default_names(len(names)), strict=True)]
    empty: list[Kind] = ["missing"] * len(filled)
    return Layout(separator, header or None, first, names, kinds + empty)


def _first_row(lines: dict[int, str], plain: list[int], separator: str, kinds: list[Kind]) -> int:
    """The first whole row, or damaged ones just above it: left in, to be counted or refused."""

    filled = max(c for c, kind in enumerate(kinds) if kind != "missing") + 1

    fractions = any(re.match(r"-?\d+\.\d", lines[n]) for n in plain[:3])

    def is_data(n: int) -> bool:
        row, top = split(lines[n], separator), n == plain[0]
        if len(kinds) == 1 and not top and re.search(r"^#|\d[.,\uff0e]\d+$", lines[n]):
            return True
        if all(kind_of(cell) == "missing" for cell in row):
            return {*row} != {"-"} and (any(row) or not top)  # dashes stand for units
        if named(TIME, row[0]) or (top and _numbered(row) and (fractions or not row[0])):
            return False
        if len(row) < filled:
            return not top and kind_of(row[0]) == kinds[0] != "text"
        gaps = kinds[0] == "text" and all(cell and kind_of(cell) == "missing" for cell in row[1:])
        return (gaps and not top) or any(_agreement(row, kinds))

    def is_whole(n: int) -> bool:
        row = split(lines[n], separator)
        agreed = _agreement(row, kinds, gaps=True)
        return all(agreed) and sum(_agreement(row, kinds)) * 2 > len(agreed) and is_data(n)

    start = next((i for i, n in enumerate(plain) if is_whole(n)), None)
    start = next((i for i, n in enumerate(plain) if is_data(n)), None) if start is None else start
    if start is None:
        raise InputError("none of its first rows has numbers in the columns of numbers")
    while start and is_data(plain[start - 1]):
        start -= 1
    return plain[start]


def _agreement(row: list[str], kinds: list[Kind], gaps: bool = False) -> list[bool]:
    """For each column of numbers or dates, whether this row's cell is one."""
    cells = zip(map(kind_of, row + [""] * len(kinds)), kinds, strict=False)
    typed = ((found, kind) for found, kind in cells if kind not in ("text", "missing"))
    return [found == kind or (gaps and found == "missing") for found, kind in typed]


def _checked(layout: Layout, lines: dict[int, str]) -> Layout:
    """Refuse names just above the data that are too few to say which column each belongs to."""
    line = lines.get(layout.first - 1, "")
    row = [cell for cell in layout.split(line) if cell]
    titled = layout.header or COMMENT.match(line) or PROSE & {*row} or line.rstrip()[-1:] in ":."
    if not titled and 1 < len(row) < len(layout.kinds) and {*map(kind_of, row)} == {"text"}:
        raise InputError(
            f"line {layout.first - 1} has {len(row)} names for {len(layout.kinds)} columns: name "
            f"every column, or give --header {layout.first - 1} to name the first ones, or "
            "--header 0 for no names"
        )
    return layout


def _numbered(row: list[str]) -> bool:
    """Whether this is the header that pandas writes for columns without names."""
    numbers = [str(n) for n in range(len(row))]
    return (len(row) > 1 and row == ["", *numbers[:-1]]) or (len(row) > 2 and row == numbers)
