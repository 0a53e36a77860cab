"""From a text file's bytes to a table. The parsing is pandas's."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from bitpond.model import InputError

from .cells import MISSING, decimal_mark
from .choices import Choices
from .layout import SAMPLE_LINES, Layout, find_layout
from .lines import SPACES
from .table import Table, column_kind

HEAD_LINES, FOOTER_LINES, MAX_COLUMNS = 3000, 200, 1 << 16
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of trust: nearly any bytes are Windows-1252."""
MISSING_CELLS = sorted({form(cell) for cell in MISSING for form in (str, str.upper)} | {"NaN"})
_MAYBE_NO_ROW = re.compile(r"\n *+(?:[\s#`=_+|:]|---)")
_STAMP = re.compile(r"^\[?(\d[-\d/ T]*:\d\d:[\d.]+)(?: ->|\]) ")
_PAIR = re.compile(
    r"([^\W\d][\w ()/°%]*?) ?[:=] ?([-+]?(?:\d[\d.]*(?:e[-+]?\d+)?|nan))(?: ?[*°%]\w*)?[,;\s]*"
)


def decoded(data: bytes, source: str, encoding: str | None) -> tuple[str, str]:
    """A file's text, with no character replaced, and its encoding."""
    text = None
    if encoding:
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"{source} is not {encoding} text: {error}") from None
    elif matches := from_bytes(data, cp_isolation=ENCODINGS, threshold=np.inf):
        found = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
        text, encoding = str(found), found.encoding.replace("_", "-")
    if text is None or "\0" in text:
        raise InputError(
            f"{source} is not UTF-8, UTF-16 or Windows-1252 text: if it is text, give --encoding"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").removesuffix("\x1a"), str(encoding)


def text_table(text: str, source: str, choices: Choices, **form: Any) -> Table:
    """A table from delimited text, with or without a header, titles, comments or empty lines."""
    try:
        head = text.split("\n", HEAD_LINES)[:HEAD_LINES]
        if names := logged_names(head):
            text = "\n".join(unlogged(line, names) for line in text.split("\n"))
            head = text.split("\n", HEAD_LINES)[:HEAD_LINES]
        layout = layout_of(head, choices, names)
        body, lines, notes = _rows(text, layout)
        decimal = choices.decimal or _sampled_mark(head, layout)
        cells = _parsed(body, layout, decimal or ".")
        if not decimal:  # the first rows did not show it
            unread = [c for c in _numeric(layout) if cells[c].dtype.kind not in "iuf"]
            texts = [list(map(str, cells[c].dropna().unique())) for c in unread]
            if (decimal := decimal_mark(texts, layout.separator) or ".") != ".":
                cells = _parsed(body, layout, decimal)
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f"cannot read {source} as a table: {cause}") from None
    cells.index = pd.Index(_lines_of(cells, lines, notes), name="line")
    _check_widths(cells, layout, text, source)
    cells = cells.set_axis(layout.names, axis="columns")
    if cells.columns.has_duplicates:
        raise InputError(
            f"{source} has two columns named {cells.columns[cells.columns.duplicated()][0]!r}: "
            "rename one, or give --header 0 and name columns by position"
        )
    kinds = {
        name: column_kind(cells[name]) if kind == "missing" else kind
        for name, kind in zip(layout.names, layout.kinds, strict=True)
    }
    form = {"format": "text", "separator": layout.separator, "decimal": decimal} | form
    form |= {"header": layout.header, "first_line": layout.first}
    return Table(source, cells, kinds, bool(layout.header or (names and names[-1])), form, notes)


def layout_of(head: list[str], choices: Choices, logged: Sequence[str] = ()) -> Layout:
    """The layout of a table, or of a serial log with these names once its lines are plain."""
    if max(map(len, head[:SAMPLE_LINES]), default=0) > MAX_COLUMNS * 32:
        raise InputError(f"it has a line of more than {MAX_COLUMNS * 32:,} characters")
    layout = find_layout(head, replace(choices, separator=",") if logged else choices)
    if len(layout.names) > MAX_COLUMNS:
        raise InputError(f"it has more than {MAX_COLUMNS:,} columns: each row must be one step")
    if logged and logged[0] == "time":
        layout.names[0] = "time"
    if logged and logged[-1] and len(logged) == len(layout.names):
        layout.names[:] = logged
    return layout


def logged_names(head: list[str]) -> list[str]:
    """The columns of a serial monitor's log: a time before `->`, and values written as name:1.5.

    Plain values after a time have the one name "". Any other text gives no names.
    """
    written = [line.strip() for line in head[:SAMPLE_LINES] if line.strip()]
    line = written[len(written) // 2] if written else ""
    rest = _STAMP.sub("", line)
    paired = len(rest) < 1000 and rest and not _PAIR.sub("", rest)
    names = [name.strip() for name, _ in _PAIR.findall(rest)] if paired else []
    return ["time", *(names or [""])] if rest != line else names


def unlogged(line: str, names: list[str]) -> str:
    """A line of such a log as cells with commas between. Other messages become comments."""
    stamp = _STAMP.match(line)
    rest, time = (line[stamp.end() :].strip(), [stamp[1]]) if stamp else (line.strip(), [])
    if not names[-1]:
        return ",".join([*time, re.sub(r"\s*[,;\t]\s*|\s+", ",", rest)]) if rest else ""
    values = {name.strip(): value for name, value in _PAIR.findall(rest[:1000])}
    if not values.keys() & {*names}:
        return rest and f"# {rest}"
    return ",".join([*time, *(values.get(name, "NaN") for name in names[len(time) :])])


def _rows(text: str, layout: Layout) -> tuple[str, Any, list[str]]:
    """The lines that are rows, their numbers, and notes on those that are not."""
    body, notes = text.split("\n", layout.first - 1)[-1].rstrip("\n"), []
    last, closing = body.rsplit("\n", FOOTER_LINES), []
    while len(last) > 1 and last[-1] != '""':
        if layout.is_row(last[-1]) and not layout.is_closing(last[-1]):
            break
        closing.append(last.pop())
    body = "\n".join(last)
    lines = np.arange(layout.first, layout.first + body.count("\n") + 1)
    if words := [line for line in closing if re.search(r"\w", line) and layout.is_row(line)]:
        notes.append(f"the text after line {lines[-1]} is left out: {words[-1][:40]!r}")
    if _MAYBE_NO_ROW.search(body):
        every = body.split("\n")
        kept = np.array([line.lstrip(" ")[:1].isalnum() or layout.is_row(line) for line in every])
        # In a single column, an empty line may be how a spreadsheet saved an empty cell.
        others = [n for n in np.flatnonzero(~kept) if every[n].strip() or len(layout.names) == 1]
        if others:
            count, first = len(others), lines[others[0]]
            notes.append(f"{count:,} comment or empty line(s) are left out, from line {first}")
        body, lines = "\n".join(np.array(every, object)[kept]), lines[kept]
    return body, lines, notes


def _numeric(layout: Layout) -> list[int]:
    return [c for c, kind in enumerate(layout.kinds) if kind in ("number", "quantity")]


def _sampled_mark(head: list[str], layout: Layout) -> str | None:
    count = max(20, min(SAMPLE_LINES, 8000 // len(layout.names)))
    rows = [layout.split(s) for s in head[layout.first - 1 :][:count] if layout.is_row(s)]
    columns = [[row[c] for row in rows if c < len(row)] for c in _numeric(layout)]
    return decimal_mark(columns, layout.separator)


def _parsed(body: str, layout: Layout, decimal: str) -> Any:
    numbers = [c for c, kind in enumerate(layout.kinds) if kind == "number"]
    columns = range(len(layout.kinds) + 1)  # one more, to catch rows that are too long
    texts = {c for c, kind in enumerate(layout.kinds) if kind not in ("number", "missing")}
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if layout.separator == SPACES else layout.separator,
            decimal=decimal if decimal != layout.separator else "\x1e",
            names=columns,
            index_col=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values={c: [""] for c in columns} | dict.fromkeys(numbers, MISSING_CELLS),
            low_memory=False,
            dtype=dict.fromkeys(texts, object),
        )


def _lines_of(cells: Any, lines: Any, notes: list[str]) -> Any:
    """Each row's first line: a quoted cell may run over several."""
    if len(cells) == len(lines):
        return lines
    texts = cells.select_dtypes(exclude="number").fillna("").to_numpy(object)
    more = np.array([sum(str(cell).count("\n") for cell in row) for row in texts])
    firsts = lines[np.arange(len(cells)) + more.cumsum() - more]
    notes.append(f"a quoted cell runs on from line {firsts[more.argmax()]} into the next")
    return firsts


def _check_widths(cells: Any, layout: Layout, text: str, source: str) -> None:
    width = len(layout.kinds)
    if (long := cells.pop(width).notna()).any():
        raise InputError(
            f"{source}, line {long.idxmax()} has more than the {width} cells of the rest"
        )
    if layout.separator == SPACES and layout.kinds[-1] == "number":
        short = cells.index[:-1][cells[width - 1].isna()[:-1]]  # the last may just be cut off
        lines = text.split("\n") if len(short) else []
        if line := next((n for n in short if len(layout.split(lines[n - 1])) < width), None):
            raise InputError(
                f"{source}, line {line} has fewer than the {width} cells of the rest, and spaces "
                "do not show which is missing: write NaN there"
            )
