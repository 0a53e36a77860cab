"""Results as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bitpond.model import Design
from bitpond.model.base.spec import Floats
from bitpond.model.core.spotter import Word
from bitpond.model.front_end import WINDOW_SECONDS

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


def word_table(
    design: Design, data: Dataset, words: list[Word]
) -> tuple[np.ndarray, list[str], dict[str, list[Any]]]:
    """The same for a spotter: each word, with its file and its times in seconds.

    Clips, which are short and have one word at most, just get a label each.
    """
    numbers, rate = [word.recording for word in words], getattr(design.front_end, "rate", 0)
    if len(set(numbers)) == len(numbers) and max(map(len, data.inputs)) <= WINDOW_SECONDS * rate:
        labels = np.array(design.labels)[[-1] * len(data.inputs)]
        labels[numbers] = [word.label for word in words]
        return labels, data.files, {}
    times = {name: [round(getattr(w, name), 3) for w in words] for name in ("time", "start", "end")}
    files = [data.files[number] for number in numbers if data.files]
    return np.array([word.label for word in words]), files, times


def with_chances(design: Design, scores: Floats) -> np.ndarray:
    """Rows of a label and each class's probability or, if they are not calibrated, its score."""
    chances = design.probabilities(scores) if design.temperature else scores
    return np.column_stack([np.array(design.labels, object)[scores.argmax(axis=1)], chances])


def to_csv(
    names: Sequence[str],
    rows: np.ndarray,
    files: Sequence[str] = (),
    keys: dict[str, list[Any]] | None = None,
) -> str:
    """A header and rows, behind a first column of `files` and before the columns of `keys`."""
    named = bool(files) or not len(rows)  # only recordings without words give no rows
    columns = [list(files)] * named + rows.reshape(len(rows), len(names)).T.tolist()
    header = ["file"] * named + [*names, *(keys or {})]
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
