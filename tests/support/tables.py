"""A known table, and ways to write it."""

import warnings
from datetime import datetime, timedelta

import numpy as np

from bitpond.host.data import read_dataset

VALUES = np.round(np.random.default_rng(0).normal(size=(40, 2)) * [1, 2000], 3)


def lines(form, first=1, start="2023-12-31 04:00", step=timedelta(hours=1)):
    """A line for each row, whose values are a and b, whose number is n and whose time is t."""
    start = datetime.fromisoformat(start)
    return [
        form.format(a=a, b=b, n=n + first, t=start + n * step) for n, (a, b) in enumerate(VALUES)
    ]


def text(*parts):
    return "".join(f"{s}\n" for part in parts for s in ([part] if isinstance(part, str) else part))


def european(rows):
    return [row.translate(str.maketrans(".,", ",.")) for row in rows]


def read(folder, content, *columns, name="d.csv", **choices):
    """The data set in a file with this content. Its notes are in its account."""
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return read_dataset(folder / name, *columns, **choices)


def notes(data):
    return "\n".join(data.origin.facts["notes"])
