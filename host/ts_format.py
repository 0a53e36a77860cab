"""The `.ts` files of the UEA and UCR classification archives."""

import numpy as np

from bitpond.model import InputError
from bitpond.model.base.spec import Floats


def parse_ts(text: str, source: str) -> tuple[list[Floats], list[str] | None]:
    """Each case as (steps, channels), and the cases' labels if the file has them."""
    header: dict[str, list[str]] = {}
    sequences: list[Floats] = []
    labels = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"{source}, line {number}"
        if not line or line[0] in "#%":
            continue
        if "@data" not in header:
            if line[0] != "@":
                raise InputError(f"{place}: a .ts file has only @ headers before @data")
            key, *values = line.split()
            header[key.lower()] = [value.lower() for value in values]
            if header.get("@timestamps") == ["true"] or header.get("@targetlabel") == ["true"]:
                raise InputError(f"{place}: time stamps and regression targets are not supported")
            continue
        channels = line.split(":")
        flag, *classes = header.get("@classlabel") or ["true"]
        if flag == "true":
            labels.append(channels.pop().strip())
            if classes and labels[-1].lower() not in classes:
                raise InputError(f"{place}: the label {labels[-1][:40]!r} is not in @classLabel")
        sequences.append(_case(channels, place))
        if (count := len(channels)) != sequences[0].shape[1]:
            raise InputError(f"{place} has {count} channels, not {sequences[0].shape[1]}")
    if not sequences:
        raise InputError(f"{source} has no cases after an @data line")
    return sequences, labels or None


def _case(channels: list[str], place: str) -> Floats:
    try:
        values = [np.array(channel.replace("?", "nan").split(","), float) for channel in channels]
    except ValueError as error:
        raise InputError(f"{place}: {str(error)[:80]}") from None
    if len({len(channel) for channel in values}) != 1:
        raise InputError(f"{place} needs one or more channels, all of one length")
    case = np.column_stack(values)
    steps = len(case) - int(np.isnan(case[::-1]).all(axis=1).argmin())  # some files pad with NaN
    if (bad := np.argwhere(~np.isfinite(case[:steps]))).size:
        raise InputError(f"{place}: channel {bad[0, 1] + 1} has no number at step {bad[0, 0] + 1}")
    return case[:steps]
