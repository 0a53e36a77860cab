"""The text formats of the time-series archives: `.ts`, `.tsf` and `.arff`."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bitpond.host.tables.choices import Choices
from bitpond.host.tables.table import Table, case_table
from bitpond.host.tables.text import text_table
from bitpond.model import InputError
from bitpond.model.base.spec import Floats


def ts_table(text: str, source: str) -> Table:
    """The UEA archive's cases: channels between colons, then a class or a number."""
    header, rows = _sections(text, source)
    told = {key: value.lower().split() for key, value in header}
    if told.get("@timestamps") == ["true"]:
        raise InputError(f"{source}: .ts files with time stamps are not read; save it as CSV")
    numbered = told.get("@targetlabel") == ["true"]
    flag, *classes = ["true"] if numbered else told.get("@classlabel") or ["true"]
    cases, labels = [], []
    for number, line in rows.items():
        channels, place = line.split(":"), f"{source}, line {number}"
        if flag == "true":
            labels.append(channels.pop().strip())
            if classes and labels[-1].lower() not in classes:
                raise InputError(f"{place}: the label {labels[-1][:40]!r} is not in @classLabel")
        cases.append(_case(channels, place))
        if (count := len(channels)) != cases[0].shape[1]:
            raise InputError(f"{place} has {count} channels, not {cases[0].shape[1]}")
    column = pd.Series(labels, name="target" if numbered else "label") if labels else None
    return case_table(cases, column, source, ".ts", list(rows))


def tsf_table(text: str, source: str) -> Table:
    """The Monash archive's series: each line's attributes, and then its values."""
    rows = _sections(text, source)[1]
    cases = [_case(line.split(":")[-1:], f"{source}, line {n}") for n, line in rows.items()]
    return case_table(cases, None, source, ".tsf", list(rows))


def arff_table(text: str, source: str) -> Table:
    """Weka's tables, whose header declares the columns."""
    header, rows = _sections(text, source)
    declared = [value for key, value in header if key == "@attribute"]
    if (
        any(value.lower().endswith("relational") for value in declared)
        or min(rows.values())[0] == "{"
    ):
        raise InputError(f"{source}: relational and sparse ARFF are not read; use .ts or CSV")
    names = [re.findall(r"""'.*?'|".*?"|\S+|$""", value)[0].strip("'\"") for value in declared]
    lines = [""] * max(rows)
    lines[min(rows) - 2] = ",".join(f'"{name}"' for name in names)
    for number, line in rows.items():
        lines[number - 1] = line.replace("'", '"')
    choices = Choices(separator=",", decimal=".", header=min(rows) - 1)
    return replace(text_table("\n".join(lines), source, choices), form={"format": ".arff"})


def _sections(text: str, source: str) -> tuple[list[tuple[str, str]], dict[int, str]]:
    """The @ headers' keys and values, and the lines after @data by their numbers."""
    header: list[tuple[str, str]] = []
    rows = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line[0] in "#%":
            continue
        if header and header[-1][0] == "@data":
            rows[number] = line
        elif line[0] == "@":
            key, *value = line.split(maxsplit=1)
            header.append((key.lower(), "".join(value)))
        else:
            raise InputError(f"{source}, line {number}: only @ headers may come before @data")
    if not rows:
        raise InputError(f"{source} has no cases after an @data line")
    return header, rows


def _case(channels: list[str], place: str) -> Floats:
    try:
        values = [np.array(channel.replace("?", "nan").split(","), float) for channel in channels]
    except ValueError as error:
        raise InputError(f"{place}: {str(error)[:80]}") from None
    if len({len(channel) for channel in values}) != 1:
        raise InputError(f"{place} needs one or more channels, all of one length")
    return np.column_stack(values)
