"""Users' data files as sequences with targets or labels: the one reader under every command."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bitpond.model import Columns, Design, InputError, Pixels, Roles
from bitpond.model.front_end import FrontEnd

from .dataset import Dataset
from .formats.files import SUFFIXES, open_table
from .formats.wide import as_cases
from .media import audio, images
from .media.folders import SOUND, file_labels, files_in, read_files
from .reading.roles import choose_roles, follow_roles, label_column, roles_of
from .tables.cells import FLAGS, Kind
from .tables.choices import Choices
from .tables.table import Table

Progress = Callable[[float], None]
NEEDS = {
    "classify": "a class for each sequence (see --target and --sequence)",
    "label": "a column of classes (see --target)",
    "regress": "a number for each sequence (see --target and --sequence)",
}


def read_table(path: Path | str, **choices: Any) -> Table:
    """A file's columns, less any that are empty. `choices` are the fields of `Choices`."""
    table = open_table(path, Choices(**choices))
    kinds: dict[str, Kind] = {name: kind for name, kind in table.kinds.items() if kind != "missing"}
    _warn([f"{path}: {note}" for note in table.notes])
    return replace(table, cells=table.cells[list(kinds)].dropna(how="all"), kinds=kinds)


def read_dataset(
    path: Path | str,
    inputs: Sequence[str] | str = (),
    targets: Sequence[str] | str = (),
    sequence: str | None = None,
    *,
    front_end: FrontEnd | None = None,
    label_source: str | None = None,
    progress: Progress = lambda share: None,
    **choices: Any,
) -> Dataset:
    """Training data. Inputs default to every signal, and targets to the inputs.

    With a `sequence` column, a target that never changes within a sequence is its label. A
    folder holds recordings, images or tables. A table's rows are images, given a `Columns` front
    end. `choices` are the other fields of `Choices`.
    """
    path, told = Path(path), Choices(inputs, targets, sequence, **choices)
    tables = files_in([path], SUFFIXES) if path.is_dir() and not front_end else []
    if told.task == "detect" and (targets or front_end or label_source):
        raise InputError("--task detect learns from signals alone: choose those with --inputs")
    if told.task == "detect" and path.is_dir():
        data = _folder_of_tables(_signal_files([path]), told, None, progress)
    elif len(tables) > 1 and len(tables) > len(files_in([path], audio.SUFFIXES + images.SUFFIXES)):
        data = _folder_of_tables(tables, told, label_source, progress)
    elif path.is_dir():
        if inputs or targets or sequence:
            raise InputError("a folder of recordings or images has no columns to choose from")
        return read_files([path], front_end, label_source, progress)
    elif isinstance(front_end, Columns):
        table = read_table(path, **choices)
        if not (label := next(iter(table.select(targets)), label_column(table, None))):
            raise InputError(f"name the column of {path} that holds the labels, with --target")
        return _image_rows(table, front_end, label)
    elif front_end or label_source:
        raise InputError(f"{path} is not a folder of recordings")
    else:
        data = choose_roles(as_cases(open_table(path, told), told, None), told).dataset()
    data = data.for_task(told.task)
    if told.task in NEEDS and data.task != told.task:
        raise InputError(f"--task {told.task} needs {NEEDS[told.task]}, and {path} gives none")
    return _noted(replace(data, inputs_chosen=bool(inputs)))


def read_test(
    path: Path, training: Dataset, progress: Progress = lambda share: None, **choices: Any
) -> Dataset:
    """Data to test on, read as the training data were."""
    labels = np.concatenate(training.row_labels) if training.row_labels else training.labels or ()
    classes = tuple(label for label in dict.fromkeys(labels) if label is not None)
    if training.front_end:
        data = _through_front_end(path, training.front_end, training, choices, progress)
    else:
        assert training.roles
        data = _following([path], training.roles, Choices(**choices), True, training, progress)
    return _with_classes(data, classes)


def read_inputs(
    path: Path | str,
    design: Design,
    sequence: str | None = None,
    *,
    with_targets: bool = False,
    **choices: Any,
) -> Dataset:
    """A design's inputs, matched by name where both sides have names, or else by position.

    `with_targets` reads its targets or labels too, if the file has them.
    """
    choices["sequence"] = sequence
    return read_several([Path(path)], design, with_targets=with_targets, **choices)


def read_several(
    paths: Sequence[Path],
    design: Design,
    progress: Progress = lambda share: None,
    *,
    with_targets: bool = False,
    **choices: Any,
) -> Dataset:
    """What a design is to run on: any number of tables, recordings, images or folders."""
    source: Any = design.settings.get("label_source")
    like = Dataset([], [], roles=(roles := roles_of(design)), label_source=source)
    if not design.front_end:
        data = _following(paths, roles, Choices(**choices), with_targets, like, progress)
    elif len(paths) > 1:
        data = read_files(paths, design.front_end, progress=progress)
    else:
        data = _through_front_end(paths[0], design.front_end, like, choices, progress)
    data = _with_classes(data, design.labels)
    if data.files and not set(data.labels or ()) <= set(design.labels):
        return replace(data, labels=None)  # names that are no classes of the design are just names
    return data


def read_columns(path: Path, design: Design, names: Sequence[str], **choices: Any) -> Dataset:
    """Only some of a design's inputs."""
    roles = roles_of(design).replace(inputs=names, targets=())
    return _noted(_follow(path, roles, Choices(**choices), with_targets=False))


def _following(
    paths: Sequence[Path],
    roles: Roles,
    told: Choices,
    with_targets: bool,
    training: Dataset,
    progress: Progress,
) -> Dataset:
    if len(paths) == 1 and not paths[0].is_dir():
        return _noted(_follow(paths[0], roles, told, with_targets))
    files = _signal_files(paths)
    data = _joined(files, lambda file: _follow(file, roles, told, with_targets), progress)
    if not (roles.targets or data.labels):
        data = replace(data, labels=file_labels(data.files, training.label_source))
    return _noted(data)


def _signal_files(paths: Sequence[Path]) -> list[Path]:
    if not (files := files_in(paths, SUFFIXES) or files_in(paths, audio.SUFFIXES)):
        raise InputError(f"{paths[0]} holds no tables")
    return files


def _follow(path: Path, roles: Roles, told: Choices, with_targets: bool) -> Dataset:
    """A file read by a design's roles, and under the design's names."""
    table = as_cases(open_table(path, told, "test", roles.inputs), told, roles)
    data = follow_roles(table, roles, told).dataset(with_targets)
    names = list(roles.targets) if data.targets else data.target_names
    return replace(data, input_names=list(roles.inputs), target_names=names)


def _folder_of_tables(
    files: list[Path], told: Choices, label_source: str | None, progress: Progress
) -> Dataset:
    """The first file settles the roles. Unless a column is the target, files are labelled."""
    roles = choose_roles(open_table(files[0], told), told, one_of_many=True).roles
    data = _joined(files, lambda file: _follow(file, roles, told, True), progress)
    labels = file_labels(data.files, label_source)
    if roles.label or told.targets or not (label_source or 1 < len(set(labels)) < len(labels)):
        return replace(data, roles=roles)
    unforecast: Any = {"targets": [], "target_names": [], "roles": roles.replace(targets=())}
    return replace(data, labels=labels, label_source=label_source, **unforecast)


def _joined(files: list[Path], read: Callable[[Path], Dataset], progress: Progress) -> Dataset:
    parts = []
    for number, file in enumerate(files):
        parts.append(read(file))
        progress(number / len(files))
    origins = [part.origin for part in parts if part.origin]
    starts = np.cumsum([0, *(len(origin.rows) for origin in origins)])
    notes = [note for origin in origins for note in origin.facts["notes"]]
    rates = [part.sample_rate for part in parts]
    rate = float(np.median(rates)) if np.ptp(rates) <= 0.01 * min(rates) else 0
    origin = replace(
        origins[0],
        rows=np.concatenate([o.rows + start for o, start in zip(origins, starts, strict=False)]),
        keys=pd.concat([origin.keys for origin in origins], join="inner"),
        facts=origins[0].facts | {"files": len(files), "notes": notes, "sample_rate": rate or None},
        summary=[*origins[0].summary, f"  and {len(files) - 1:,} more files, by the same roles"],
    )
    fields: dict[str, Any] = {}
    for name in ("inputs", "targets", "labels", "values", "row_labels"):
        each = [getattr(part, name) for part in parts]
        fields[name] = (
            [item for items in each for item in items] if all(each) else min(each, key=bool)
        )
    names = [str(file) for file, part in zip(files, parts, strict=True) for _ in part.inputs]
    return replace(parts[0], origin=origin, files=names, **fields)


def _through_front_end(
    path: Path, front_end: FrontEnd, training: Dataset, choices: dict[str, Any], progress: Progress
) -> Dataset:
    if path.is_dir() or isinstance(front_end, SOUND) or path.suffix.lower() in images.SUFFIXES:
        return read_files([path], front_end, training.label_source, progress)
    table = read_table(path, **choices)
    labelled = len(table.kinds) > front_end.height * front_end.width
    label = label_column(table, (training.roles or Roles()).label) if labelled else None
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
    return Dataset(rows, list(columns), labels, roles=Roles(label=label), front_end=size)


def _with_classes(data: Dataset, classes: Sequence[Any]) -> Dataset:
    """Labels as training spelt them: a file may have 1 for "1" or for "True", or "up" for "Up"."""

    def plain(label: Any) -> str:
        text = str(label).casefold()
        return f"{FLAGS[text]:.0f}" if text in FLAGS else text.removesuffix(".0")

    known = {plain(label): label for label in classes} | {label: label for label in classes}

    @cache
    def spelt(label: Any) -> Any:
        return label if label is None else known.get(label, known.get(plain(label), label))

    rows = [np.array(list(map(spelt, labels)), object) for labels in data.row_labels or ()]
    return replace(
        data, labels=list(map(spelt, data.labels or ())) or None, row_labels=rows or None
    )


def _noted(data: Dataset) -> Dataset:
    _warn(data.origin.facts["notes"] if data.origin else [])
    return data


def _warn(notes: list[str], most: int = 8) -> None:
    more = [f"and {len(notes) - most:,} more such notes"] * (len(notes) > most)
    for note in notes[:most] + more:
        warnings.warn(note, stacklevel=4)
