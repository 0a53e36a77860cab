"""Users' data files as sequences with targets or labels."""

import gzip
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bitpond.model import Cochlea, Columns, Design, InputError, Pixels
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.front_end import FrontEnd

from . import audio, images
from .dataset import Dataset
from .folders import read_files
from .months import unfolded
from .tables import Table, array_table, text_table
from .ts_format import parse_ts

MAX_FILE_BYTES = 2 << 30
_SEQUENCE_NAME = re.compile(r"(sequence|seq|case|trial|recording)([ _]?(id|no))?", re.IGNORECASE)
_LABEL_NAME = re.compile(r"label|class", re.IGNORECASE)


def read_table(path: Path | str) -> Table:
    """A text table (`.gz` too), an `.npy` array, or a recording's samples."""
    path = _checked(path)
    if path.suffix.lower() == ".json":
        raise InputError(f"{path} is JSON, not a table: are the arguments in the right order?")
    if path.suffix.lower() in audio.SUFFIXES:
        return array_table(audio.read_recording(path)[0], str(path))
    if path.suffix.lower() != ".npy":
        return unfolded(text_table(_read_text(path), str(path)))
    try:
        return array_table(np.load(path, allow_pickle=False), str(path))
    except (ValueError, EOFError) as error:
        raise InputError(f"cannot read {path} as an array: {error}") from None


def read_dataset(
    path: Path | str,
    inputs: Sequence[str] = (),
    targets: Sequence[str] = (),
    sequence: str | None = None,
    *,
    front_end: FrontEnd | None = None,
    label_source: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Dataset:
    """Training data. Inputs default to every signal, and targets to the inputs.

    With a `sequence` column, a target that never changes within a sequence is its label. A
    folder holds recordings or images; so do a table's rows, given a `Columns` front end.
    """
    if Path(path).is_dir():
        if inputs or targets or sequence:
            raise InputError("a folder of recordings or images has no columns to choose from")
        return read_files([Path(path)], front_end, label_source, progress)
    if isinstance(front_end, Columns):
        table = read_table(path)
        label = table.find(targets[0]) if targets else _label_column(table)
        if not label:
            raise InputError(f"name the column of {path} that holds the labels, with --target")
        return _image_rows(table, front_end, label)
    if front_end or label_source:
        raise InputError(f"{path} is not a folder of recordings")
    if _is_ts(path):
        if inputs or targets or sequence:
            raise InputError("a .ts file has no named columns to choose from")
        return _ts_dataset(path)
    table = read_table(path)
    sequence = _sequence_column(table, sequence)
    parts = table.sequences(sequence)
    targets = [table.find(name) for name in targets]
    if sequence and not targets:
        targets = list(filter(None, [_label_column(table)]))
    labels = _labels(table, parts, targets[0]) if sequence and len(targets) == 1 else None
    inputs, chosen = [table.find(name) for name in inputs], bool(inputs)
    inputs = inputs or table.signals(besides=[sequence, targets[0] if labels else None])
    if not inputs:
        raise InputError(f"{path} has only columns that count time: name a signal with --inputs")
    for names in (inputs, targets):
        if len(set(names)) < len(names):
            raise InputError(f"a column is named twice in {', '.join(names)}")
    if labels and targets[0] in inputs:
        raise InputError(f"the label {targets[0]!r} cannot be an input too")
    label, targets = (targets[0], []) if labels else (None, targets or inputs)
    values = [_columns(table, parts, names) if names else [] for names in (inputs, targets)]
    return Dataset(
        inputs, values[0], labels, targets, values[1], sequence, table.has_header, chosen, label
    )


def read_inputs(
    path: Path | str, design: Design, sequence: str | None = None, *, with_targets: bool = False
) -> Dataset:
    """A design's inputs, matched by name where both sides have names, or else by position.

    `with_targets` reads its targets or labels too, if the file has them.
    """
    names = [channel.name for channel in design.inputs]
    if design.front_end:
        return _through_front_end(Path(path), design, design.front_end)
    if _is_ts(path):
        return _ts_dataset(path)
    table = read_table(path)
    trained_with = next(
        (n for n in table.kinds if n == design.settings.get("sequence_column")), None
    )
    sequence = _sequence_column(table, sequence or trained_with)
    label = _label_column(table, design.settings.get("label_column")) if design.labels else None
    if bool(design.settings.get("named_inputs")) and table.has_header:
        names = [table.find(name) for name in names]
    elif not set(names) <= set(table.signals()):
        signals = table.signals(besides=[sequence, label])
        if len(signals) != len(names):
            raise InputError(
                f"the design has {len(names)} inputs and {path} has {len(signals)} signals, "
                "and they cannot be matched by name"
            )
        names = signals
    parts, own = table.sequences(sequence), [channel.name for channel in design.inputs]
    data = Dataset(own, _columns(table, parts, names), sequence_column=sequence)
    if not with_targets:
        return data
    if design.labels:
        return replace(data, labels=_labels(table, parts, label) if label else None)
    targets, columns = (
        [channel.name for channel in design.outputs],
        dict(zip(own, names, strict=True)),
    )
    try:
        found = [columns.get(name) or table.find(name) for name in targets]
    except InputError:
        return data
    return replace(data, target_names=targets, targets=_columns(table, parts, found))


def read_several(
    paths: Sequence[Path],
    design: Design,
    sequence: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Dataset:
    """What a design is to run on: one data file, or any number of recordings or images."""
    if design.front_end and (len(paths) > 1 or paths[0].is_dir()):
        return read_files(paths, design.front_end, progress=progress)
    if len(paths) > 1:
        raise InputError("this design takes one data file at a time")
    return read_inputs(paths[0], design, sequence, with_targets=bool(design.core.target_words))


def _through_front_end(path: Path, design: Design, front_end: FrontEnd) -> Dataset:
    if path.is_dir() or isinstance(front_end, Cochlea) or path.suffix.lower() in images.SUFFIXES:
        data = read_files([path], front_end, design.settings.get("label_source"))  # type: ignore[arg-type]
        # Names that are no classes of the design are just names.
        return data if set(data.labels or ()) <= set(design.labels) else replace(data, labels=None)
    table = read_table(path)
    labelled = len(table.kinds) > front_end.height * front_end.width
    label = _label_column(table, design.settings.get("label_column")) if labelled else None
    return _image_rows(table, front_end, label)


def _image_rows(table: Table, size: Columns | Pixels, label: str | None) -> Dataset:
    """A table with an image in each row, a line of pixels after another."""
    names = [name for name in table.kinds if name != label]
    if len(names) != size.height * size.width:
        raise InputError(
            f"an image of {size.width} x {size.height} has {size.width * size.height} pixels, "
            f"and {table.source} has {len(names)} columns" + " beside the label" * bool(label)
        )
    columns = images.image_rows(table.numbers(names).reshape(-1, size.height, size.width), size)
    labels, rows = table.labels(label) if label else None, [f"row{c}" for c in range(size.channels)]
    return Dataset(rows, list(columns), labels, label_column=label, front_end=size)


def _checked(path: Path | str) -> Path:
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a data file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    return path


def _read_text(path: Path) -> str:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            text: str = file.read(MAX_FILE_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_FILE_BYTES >> 30} GB")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8")
    return text


def _is_ts(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".ts"


def _ts_dataset(path: Path | str) -> Dataset:
    sequences, labels = parse_ts(_read_text(_checked(path)), str(path))
    return Dataset([f"x{c}" for c in range(sequences[0].shape[1])], sequences, labels)


def _sequence_column(table: Table, name: str | None) -> str | None:
    """The column asked for, or one so named whose values come in runs, unlike a row counter's."""
    if name:
        return table.find(name)
    named = (name for name in table.kinds if _SEQUENCE_NAME.fullmatch(name))
    return next(
        (name for name in named if table.cells[name].nunique() <= len(table.cells) / 2), None
    )


def _label_column(table: Table, trained_with: object = None) -> str | None:
    named = (n for n in table.kinds if n == trained_with or _LABEL_NAME.fullmatch(n))
    return min(named, key=lambda name: name != trained_with, default=None)


def _labels(table: Table, parts: list[Ints], column: str) -> list[Any] | None:
    """Each sequence's label, or None if the column is a signal."""
    cells = np.array(table.labels(column))
    changing = next((rows for rows in parts if (cells[rows] != cells[rows[0]]).any()), None)
    if changing is None:
        return list(cells[[rows[0] for rows in parts]].tolist())
    if table.kinds[column] != "number":
        line = table.cells.index[changing[0]]
        raise InputError(f"{table.source}: {column!r} changes within the sequence at line {line}")
    return None


def _columns(table: Table, parts: list[Ints], names: Sequence[str]) -> list[Floats]:
    values = table.numbers(names)
    return [values[rows] for rows in parts]
