"""Results as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .dataset import Dataset


def in_file_order(
    data: Dataset, results: np.ndarray, per_sequence: bool
) -> tuple[np.ndarray, list[str], dict[str, list[Any]]]:
    """Results as their rows stood in the file, with each one's file, and its time and sequence.

    A named sequence's result has the time of its first row.
    """
    lengths = [len(sequence) for sequence in data.inputs]
    files = (
        data.files if per_sequence else np.repeat(data.files, lengths[: len(data.files)]).tolist()
    )
    if not data.origin:
        return results, files, {}
    keys, rows = data.origin.keys, data.origin.rows
    if per_sequence:
        keyed = data.roles and data.roles.sequence
        keys = keys.iloc[rows[np.cumsum(lengths) - lengths], slice(None if keyed else 0)]
    else:
        results = results[np.argsort(rows, kind="stable")]
    return results, files, {name: column.tolist() for name, column in keys.items()}


def to_csv(
    names: Sequence[str],
    rows: np.ndarray,
    files: Sequence[str] = (),
    keys: dict[str, list[Any]] | None = None,
) -> str:
    """A header and rows, behind a first column of `files` and before the columns of `keys`."""
    columns = [list(files)] * bool(files) + rows.reshape(len(rows), -1).T.tolist()
    header = ["file"] * bool(files) + [*names, *(keys or {})]
    return csv_lines([[name] for name in header]) + csv_lines([*columns, *(keys or {}).values()])


def csv_lines(columns: Sequence[Sequence[Any]]) -> str:
    """The rows of some columns. Text that a spreadsheet would run as a formula gets a quote."""
    cells = [map(_cell, c) if c and isinstance(c[0], str) else c for c in columns]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*cells, strict=True))
    return text.getvalue()


def _cell(value: Any) -> Any:
    risky = (
        isinstance(value, str) and not value[:1].isalnum() and re.match(r"\s*[=@+-]|[\t\r]", value)
    )
    return (
        f"'{value}"
        if risky and not re.fullmatch(r"[-+][\d.,]+(e[-+]?\d+)?", value, re.I)
        else value
    )
