"""What a table's cells mean: numbers and dates as people and spreadsheets spell them."""

import re
import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd

from bitpond.model import InputError
from bitpond.model.base.spec import Floats

EPOCH = np.datetime64(0, "us")
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"])
_DECORATION = r"[\s'’$€£¥%]"  # noqa: RUF001
_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(r"[-+(]?(([\d.,]*\d[.,]?)(e[-+]?\d+)?|inf(inity)?)[)-]?", re.IGNORECASE)
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\w+,?\s)?(\d{{1,4}}([-/.])\d\d?\3\d{{1,4}}(?![.\d])|\d{{4}}[-/]\d\d?$|\d\d?:\d\d|\d{{4}}-?q\d"
    rf"|\d+\w*\.?[-/ ]{MONTH}|{MONTH}[-/ ]\d)",
    re.IGNORECASE,
)

Kind = Literal["missing", "number", "date", "text"]


def kind_of(cell: str) -> Kind:
    """What a cell looks like."""
    cell = cell.strip()
    if cell.lower() in MISSING:
        return "missing"
    if _DATE.match(cell) and not re.fullmatch(r"\d{1,3}(\.\d{3})+(,\d+)?", cell):
        return "date"
    bare = (
        re.sub(rf"(?<![.,]\d)(?<=\d)\s(?=\d{{3}})|(?! ){_DECORATION}", "", cell)
        .replace(_MINUS, "-")
        .strip()
    )
    return "number" if _NUMBER.fullmatch(bare) else "text"


def to_numbers(column: Any, separator: str) -> Floats:
    """A column as numbers, with NaN for any cell that is not one.

    The column as a whole shows whether its commas are decimal ones or group thousands.
    """
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column, float)
    text = column.astype(str).str.replace(_DECORATION, "", regex=True).str.replace(_MINUS, "-")
    text = text.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)
    numeric = text[text.str.fullmatch(r"(?i)[-+]?[\d.,]+(e[-+]?\d+)?", na=False)]
    commas = numeric[numeric.str.contains(",")]
    grouped = commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all()
    if len(commas) and grouped and not numeric.str.contains(r"\.|,.*,").any():
        if len(commas) == len(numeric) and separator == ";":
            grouped = False
        elif len(commas) == len(numeric) or numeric.str.contains(r"\d{4}").any():
            raise InputError(
                f"line {commas.index[0]}: {commas.iloc[0]!r} could have a decimal comma or a "
                "thousands separator; save the numbers with a decimal point and no separator"
            )
    if grouped:
        text = text.str.replace(",", "")
    else:
        thousands = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?", na=False)
        text = text.mask(thousands, text.str.replace(".", "")).str.replace(",", ".")
    valid = pd.to_numeric(text, errors="coerce").notna()
    return np.asarray(text.where(valid, "nan").to_numpy(), float)  # exact, as `to_numeric` is not


def to_seconds(column: Any) -> Floats:
    """Dates as seconds, NaN where unreadable. Of the ways to read 01/02, the smoother one wins."""
    readings = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for options in ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}):
            dates = pd.to_datetime(column.str.strip(), errors="coerce", utc=True, **options)
            readings.append((dates.to_numpy("datetime64[us]") - EPOCH) / np.timedelta64(1, "s"))
            if len(readings) == 1 and dates.notna().all():
                break
    return min(readings, key=lambda s: (np.isnan(s).sum(), np.nansum(np.abs(np.diff(s)))))


def find_column(names: list[str], name: str, source: str) -> str:
    """A column, by its name in any letter case, or by its position from 1."""
    if name in names:
        return name
    matches = [n for n in names if _plain(n) == _plain(name)]
    if len(matches) == 1:
        return matches[0]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return names[int(name) - 1]
    listed = ", ".join(map(repr, names[:20]))
    raise InputError(f"{source} has no column {name!r}: its columns are {listed}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()
