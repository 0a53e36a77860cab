"""Which reader a file needs, and the formats that pandas reads."""

import gzip
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from bitpond.host.media import audio, images
from bitpond.host.tables.choices import Choices
from bitpond.host.tables.names import lookup
from bitpond.host.tables.table import Table, frame_table
from bitpond.host.tables.text import decoded, text_table
from bitpond.model import InputError
from bitpond.model.base.errors import MissingExtra

from .archives import arff_table, ts_table, tsf_table
from .arrays import MAX_BYTES, array_table, arrays_table
from .months import unfolded

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".npy", ".xlsx", ".parquet")
"""The files that a folder of tables is made of."""
_ARCHIVES = {".ts": ts_table, ".tsf": tsf_table, ".arff": arff_table}
_NOT_READ = {
    ".json": "JSON, not a table: are the arguments in the right order?",
    **dict.fromkeys(images.SUFFIXES, "an image, not a table: give a folder of them"),
    **dict.fromkeys([".zip", ".7z", ".tar", ".rar", ".bz2", ".xz"], "an archive: unpack it"),
    **dict.fromkeys(
        [".xls", ".ods", ".h5", ".hdf5", ".nc", ".pkl", ".feather", ".tdms", ".edf", ".jsonl"],
        "in a format that is not read: save it as CSV, .xlsx, .parquet or .npz",
    ),
}


def open_table(
    path: Path | str, choices: Choices, part: str = "train", wanted: Sequence[str] = ()
) -> Table:
    """Any data file as a table. Of several, that with the `wanted` columns, for a `part`."""
    path, source = Path(path), str(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a data file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB")
    if suffix in _NOT_READ:
        raise InputError(f"{path} is {_NOT_READ[suffix]}")
    if suffix in audio.SUFFIXES:
        samples, rate = audio.read_recording(path)
        table = array_table(samples, source, "recording")
        return replace(table, form=table.form | {"sample_rate": rate})
    if suffix in (".npy", ".npz", ".mat"):
        return arrays_table(path, replace(choices, inputs=choices.inputs or wanted), part)
    if suffix in (".xlsx", ".xlsm"):
        return unfolded(_sheet_table(path, choices))
    if suffix in (".parquet", ".pq"):
        return _parquet_table(path)
    text, encoding = decoded(_unpacked(path), source, choices.encoding)
    if archive := _ARCHIVES.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return archive(text, source)
    return unfolded(text_table(text, source, choices, encoding=encoding))


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            chunks = []
            while chunk := file.read(1 << 26):
                chunks.append(chunk)
                if sum(map(len, chunks)) > MAX_BYTES:
                    raise InputError(f"{path} holds more than the limit of {MAX_BYTES >> 30} GB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None
    return b"".join(chunks)


def _sheet_table(path: Path, choices: Choices) -> Table:
    """A sheet is read as the text that it would be saved as, so titles and units may be in it."""
    if not find_spec("openpyxl"):
        raise MissingExtra("openpyxl", "formats")
    try:
        with warnings.catch_warnings(action="ignore"):
            options = {"header": None, "dtype": object, "keep_default_na": False}
            sheets = pd.read_excel(path, sheet_name=None, engine="openpyxl", **options)
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    filled = [name for name, sheet in sheets.items() if sheet.size]
    largest = max(sheets, key=lambda name: sheets[name].size)
    if not (name := lookup(list(sheets), choices.part) if choices.part else largest):
        raise InputError(f"{path} has no sheet {choices.part!r}: it has {', '.join(sheets)}")
    text = sheets[name].to_csv(header=False, index=False, lineterminator="\n")
    table = text_table(text, str(path), replace(choices, separator=","), format=".xlsx", part=name)
    del table.form["separator"]
    if len(filled) > 1 and not choices.part:
        table.notes.append(f"only its largest sheet, {name!r}, is read; --part chooses another")
    return table


def _parquet_table(path: Path) -> Table:
    if not (find_spec("pyarrow") or find_spec("fastparquet")):
        raise MissingExtra("fastparquet", "formats")
    try:
        frame = pd.read_parquet(path)
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(f"cannot read {path} as Parquet: {error}") from None
    counted = frame.index.names == [None] and frame.index.dtype.kind == "i"
    frame = frame.reset_index(drop=counted).rename(columns=str)
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            frame[name] = column.astype(str).astype(object).where(column.notna())
        elif pd.api.types.is_extension_array_dtype(column):
            frame[name] = column.astype(float)
    return frame_table(frame, str(path), ".parquet")
