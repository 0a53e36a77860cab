"""What one cell means: numbers as people, spreadsheets and instruments spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from math import nan
from statistics import median
from typing import Literal

from bitpond.model import InputError

Kind = Literal["missing", "number", "quantity", "flag", "date", "text"]
NUMERIC = ("number", "quantity", "flag")
"""A quantity is a number with a unit after it, and a flag is true or false."""

MISSING = frozenset(
    [
        "",
        "na",
        "n/a",
        "#n/a",
        "<na>",
        "nan",
        "-nan",
        "nat",
        "null",
        "none",
        "-",
        "--",
        "---",
        "?",
        "n.a.",
        "missing",
    ]
)
FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "on": 1.0, "off": 0.0}
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
LONGEST = 100
"""No longer cell is a date or a decorated number, which spares the patterns below."""
_PLAIN = re.compile(r"-?\d++(\.\d++)?")
_DECORATION = re.compile(r"\s*[$€£¥%]\s*|(?<![.,]\d)(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[-+]?([\d.,]*\d[.,]?(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_QUANTITY = re.compile(
    r"([-+\u2212]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s?((?:[°%]|[^\W\d_]){1,7}(?:\d?/\w+)?)"
)
_DATE = re.compile(
    r"(\w+,?\s)?(\d{1,4}([-/.])\d\d?\3\d{1,4}(?![.\d])|\d{4}[-/m]\d\d?$|\d\d?/\d{4}$|\d+:\d\d"
    rf"|\d{{4}}[- ]?(q\d|w\d\d)|q\d[- ]\d{{4}}|\d{{8}}[t _]\d\d"
    rf"|\d+\w*\.?[-/ ]{MONTH}|{MONTH}[-/ ]+\d)",
    re.IGNORECASE,
)
_GRAMMARS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})([{mark}]\d*)?(e[-+]?\d+)?",
        re.IGNORECASE,
    )
    for mark, group in ((".", ","), (",", r"\."))
}
"""For each decimal mark, numbers in which the other mark groups thousands."""


def kind_of(cell: str) -> Kind:
    """What a cell looks like."""
    cell = cell.strip()
    if _PLAIN.fullmatch(cell):
        return "number"
    if len(cell) > LONGEST:
        return "text"
    if cell.lower() in MISSING:
        return "missing"
    if cell.lower() in FLAGS:
        return "flag"
    if _DATE.match(cell) and not _GRAMMARS[","].fullmatch(cell):
        return "date"
    if _NUMBER.fullmatch(_bare(cell)):
        return "number"
    return "quantity" if _QUANTITY.fullmatch(cell) else "text"


def usual_kind(cells: Iterable[str]) -> Kind:
    """What a column of such cells is."""
    kinds = Counter(kind for kind in map(kind_of, cells) if kind != "missing")
    if kinds["number"] > max(kinds.total() / 5, kinds["date"], kinds["quantity"]):
        return "number"  # so that its bad cells are refused, and the column not passed over
    usual: Kind = max(kinds, key=lambda kind: (kinds[kind], kind != "text"), default="missing")
    return "text" if usual in ("flag", "quantity") and kinds["text"] > kinds.total() / 10 else usual


def usual_unit(cells: Iterable[str]) -> str:
    """The unit that most of some quantities have."""
    units = Counter(
        found[2] for cell in cells if (found := _QUANTITY.fullmatch(cell.strip()[:LONGEST]))
    )
    return units.most_common(1)[0][0] if units else ""


def number(cell: str, decimal: str, unit: str = "") -> float:
    """A cell's value, NaN if it is missing, or else a ValueError."""
    if "_" not in cell and (decimal == "." or "." not in cell):
        try:
            return float(cell if decimal == "." else cell.replace(",", "."))
        except ValueError:
            pass
    cell = cell.strip()
    if cell.lower() in MISSING or cell.lower() in FLAGS:
        return FLAGS.get(cell.lower(), nan)
    bare = _bare(cell.removesuffix(unit)) if len(cell) <= LONGEST else "?"
    if not _GRAMMARS[decimal].fullmatch(bare):
        raise ValueError(cell)
    return float(bare.replace("," if decimal == "." else ".", "").replace(",", "."))


def shown_mark(cell: str) -> str | None:
    """The decimal mark that a number must have been written with. 1,234 and 12 show none."""
    bare = _digits(cell)
    marks = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(bare)]
    return marks[0] if len(marks) == 1 else None


def decimal_mark(columns: list[list[str]], separator: str) -> str | None:
    """The one decimal mark of a file with these columns of numbers, or None if none shows yet."""
    shown = Counter(filter(None, (shown_mark(cell) for cells in columns for cell in cells)))
    if shown:
        return shown.most_common(1)[0][0]
    for cells in ([_digits(cell) for cell in cells] for cells in columns):
        whole = [abs(float(cell)) for cell in cells if re.fullmatch(r"[-+]?\d+", cell)]
        commas = [cell for cell in cells if "," in cell and _GRAMMARS["."].fullmatch(cell)]
        points = [cell for cell in cells if "." in cell and _GRAMMARS["."].fullmatch(cell)]
        if commas and whole and max(whole) < 1000:  # as in 987 and 1,043
            return "."
        if commas and not whole and separator == ";":
            return ","
        jump = points and whole and median(whole) > 10 * median(abs(float(c)) for c in points)
        if commas or (jump and separator != ","):
            raise InputError(
                f"{(commas or points)[0]!r} could have a decimal {'comma' if commas else 'point'} "
                "or a thousands separator: give --decimal point or --decimal comma"
            )
    return None


def _digits(cell: str) -> str:
    cell = cell[:LONGEST]
    return _bare(found[1] if (found := _QUANTITY.fullmatch(cell.strip())) else cell)


def _bare(cell: str) -> str:
    """A number without currency and spaces, with an accountant's minus sign put in front."""
    cell = _DECORATION.sub("", unicodedata.normalize("NFKC", cell)).replace("\u2212", "-").strip()
    if cell[-1:] == ")" and cell[0] == "(":
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell[-1:] == "-" else cell
