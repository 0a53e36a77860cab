"""Results as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np


def to_csv(names: Sequence[str], rows: np.ndarray, files: Sequence[str] = ()) -> str:
    """A header and rows, behind a first column of `files` if there are any."""
    if not files:
        return csv_lines([list(names)]) + csv_lines(rows)
    results = rows.reshape(len(rows), -1).tolist()
    return csv_lines(
        [["file", *names], *([f, *row] for f, row in zip(files, results, strict=True))]
    )


def csv_lines(rows: np.ndarray | list[list[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a quote before it."""
    numbers = isinstance(rows, np.ndarray) and rows.dtype.kind in "iuf"
    table = rows.reshape(len(rows), -1).tolist() if isinstance(rows, np.ndarray) else rows
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        table if numbers else (map(_cell, r) for r in table)
    )
    return text.getvalue()


def _cell(value: Any) -> Any:
    risky = isinstance(value, str) and re.match(r"\s*[=@+-]|[\t\r]", value)
    return f"'{value}" if risky and not re.fullmatch(r"[-+][\d.]+", value) else value
