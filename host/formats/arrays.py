"""NumPy's and MATLAB's arrays as tables."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bitpond.host.tables.choices import Choices
from bitpond.host.tables.names import default_names, plain
from bitpond.host.tables.table import Table, case_table, frame_table
from bitpond.model import InputError

MAX_BYTES, MAX_CHANNELS = 2 << 30, 1 << 16
_PART = re.compile(r"(?:^|_)(train|test|val|valid|validation)(?:_|$)", re.IGNORECASE)


def array_table(array: np.ndarray, source: str, form: str) -> Table:
    """A table from (rows,), (rows, columns) or (sequences, steps, channels), or from records."""
    if array.dtype.names and array.ndim == 1:
        return _named({name: array[name] for name in array.dtype.names}, source, form, Choices())
    if not _is_signal(array) or array.dtype.kind in "US":
        raise InputError(f"{source} must hold rows of numbers, not {array.dtype} {array.shape}")
    if array.ndim == 3:
        return case_table(list(_real(array)), None, source, form)
    array = array.reshape(len(array), -1)
    columns = dict(zip(default_names(array.shape[1]), _signals(array, source), strict=True))
    return _framed(columns, {}, source, form, has_header=False)


def arrays_table(path: Path, choices: Choices, part: str) -> Table:
    """A `.npy`, `.npz` or `.mat` file. `part` is the one to take of arrays like `X_train`."""
    form, source = path.suffix.lower(), str(path)
    try:
        loaded: Any = _load_mat(path) if form == ".mat" else np.load(path, allow_pickle=False)
        if isinstance(loaded, np.lib.npyio.NpzFile):
            with loaded:
                files = loaded.zip.infolist() if loaded.zip else []
                if sum(file.file_size for file in files) > MAX_BYTES:
                    raise ValueError(f"it holds more than the limit of {MAX_BYTES >> 30} GB")
                loaded = {name: np.asarray(array) for name, array in loaded.items()}
    except (ValueError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read {path} as arrays: {error}") from None
    if isinstance(loaded, np.ndarray):
        return array_table(loaded, source, form)
    parts = {name: found[1].lower() for name in loaded if (found := _PART.search(name))}
    typed = next((p for name, p in parts.items() if plain(name) in _typed(choices)), None)
    part = (choices.part or typed or part).lower()
    if choices.part and part not in parts.values():
        raise InputError(f"{path} has no arrays for --part {part}: it has {', '.join(loaded)}")
    if part not in parts.values():
        return _named(loaded, source, form, choices)
    short = {name: _PART.sub("_", name).strip("_") or name for name in loaded}
    taken = {short[name]: array for name, array in loaded.items() if parts.get(name, part) == part}
    table = _named(taken, source, form, choices)
    for name in (name for name in parts if parts[name] == part):
        table.groups[name] = table.groups.get(short[name], [short[name]])
    table.form["part"] = part
    if not choices.part and len({*parts.values()}) > 1:
        table.notes.append(f"only its {part} arrays are read; --part chooses others")
    return table


def _load_mat(path: Path) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, matlab  # slow to import

    def flat(fields: dict[str, Any], prefix: str) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for name, value in fields.items():
            if isinstance(value, dict):
                found |= flat(value, f"{prefix}{name}.")
            elif not name.startswith("__"):
                found[prefix + name] = np.asarray(None if isinstance(value, list) else value)
        return found

    try:
        return flat(loadmat(path, simplify_cells=True), "")
    except NotImplementedError:
        raise ValueError("MATLAB's 7.3 format is not read; save it with -v7") from None
    except (matlab.MatReadError, IndexError) as error:
        raise ValueError(error) from None


def _named(arrays: dict[str, np.ndarray], source: str, form: str, choices: Choices) -> Table:
    """The arrays that are as long as those named, or else as the largest, side by side."""
    signals = {name: array for name, array in arrays.items() if _is_signal(array)}
    if not signals:
        raise InputError(f"{source} holds no array of one, two or three dimensions")
    asked = [name for name in signals if plain(name) in _typed(choices)]
    main = max(asked or signals, key=lambda name: signals[name].size)
    taken = {name: array for name, array in signals.items() if len(array) == len(signals[main])}
    if signals[main].ndim == 3:
        labels = [name for name in taken if taken[name].size == len(taken[name])]
        taken = {
            name: taken[name] for name in [main, *sorted(labels, key=lambda n: n not in asked)[:1]]
        }
    else:
        taken = {name: array for name, array in taken.items() if array.ndim < 3}
    others = [f"{name} {array.shape}" for name, array in arrays.items() if name not in taken]
    notes = [f"arrays of other shapes are left out: {', '.join(others[:10])}"] * bool(others)
    if signals[main].ndim == 3:
        cases = list(_real(taken.pop(main)))
        label = next((pd.Series(array.ravel(), name=name) for name, array in taken.items()), None)
        return case_table(cases, label, source, form, notes=notes)
    columns, groups = dict[str, Any](), dict[str, list[str]]()
    for name, array in taken.items():
        parts = _signals(array.reshape(len(array), -1), source)
        groups[name] = [f"{name}{c + 1}" for c in range(len(parts))] if len(parts) > 1 else [name]
        columns |= dict(zip(groups[name], parts, strict=True))
    return _framed(columns, groups, source, form, notes=notes)


def _framed(
    columns: dict[str, Any], groups: dict[str, list[str]], source: str, form: str, **more: Any
) -> Table:
    """A complex column `x` becomes `x.re` and `x.im`."""
    cells, pairs = dict[str, Any](), dict[str, list[str]]()
    for name, column in columns.items():
        if column.dtype.kind == "c":
            pairs[name] = [f"{name}.re", f"{name}.im"]
            cells |= dict(zip(pairs[name], (column.real, column.imag), strict=True))
        else:
            cells[name] = column.astype(
                str if column.dtype.kind in "USM" else column.dtype.newbyteorder("=")
            )
    groups = {name: [p for c in group for p in pairs.get(c, [c])] for name, group in groups.items()}
    return frame_table(pd.DataFrame(cells), source, form, groups=pairs | groups, **more)


def _signals(array: np.ndarray, source: str) -> list[np.ndarray]:
    if array.shape[1] > MAX_CHANNELS:
        raise InputError(f"{source} holds an array of {array.shape}: each row must be one step")
    return list(array.T)


def _real(cases: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(cases, complex if cases.dtype.kind == "c" else float).view(float)


def _is_signal(array: np.ndarray) -> bool:
    kinds = "iufbc" + "USM" * (array.ndim == 1)
    return 1 <= array.ndim <= 3 and bool(array.size) and array.dtype.kind in kinds


def _typed(choices: Choices) -> list[str]:
    texts = [t if isinstance(t, str) else ",".join(t) for t in (choices.inputs, choices.targets)]
    names = [plain(name) for name in ",".join(texts).split(",")]
    return names + [re.sub(r"\d*(\.re|\.im)?$", "", name) for name in names]
