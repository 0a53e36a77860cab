"""What a free run starts from: the series so far, and the inputs that are known ahead."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bitpond.host.data import read_columns, read_inputs
from bitpond.host.dataset import Dataset
from bitpond.model import Design, InputError
from bitpond.model.base.spec import Floats

USUAL_STEPS = 100


@dataclass(frozen=True)
class Plan:
    """`keys` are the time and sequence cells of the rows to generate, where a file has them."""

    past: list[Floats]
    steps: int
    ahead: Floats | None = None
    keys: dict[str, list[Any]] = field(default_factory=dict)


def read_plan(
    design: Design, path: Path, ahead: Path | None, steps: int | None, **choices: Any
) -> Plan:
    """Known inputs come from the file `ahead`, or else from last rows that have no targets."""
    known = design.known_ahead()
    names = [design.inputs[c].name for c in known]
    if ahead and not known:
        raise InputError("every input of this design is fed back, so --ahead has nothing to give")
    with warnings.catch_warnings(record=True, action="always") as notes:
        data = read_inputs(path, design, with_targets=True, **choices)
    empty = np.isnan(data.targets[-1][::-1]).all(axis=1).argmin() if data.targets else 0
    cut = len(data.inputs[-1]) - int(empty)
    past = [*data.inputs[:-1], data.inputs[-1][:cut]]
    planned = f"{data.place(len(past) - 1, cut)}," if empty else None
    for note in notes:
        if not (planned and str(note.message).startswith(planned)):
            warnings.warn(note.message, stacklevel=2)
    if ahead:
        data = read_columns(ahead, design, names, **choices)
        coming = data.inputs[-1]
    elif empty:
        coming = data.inputs[-1][cut:, known]
    elif known:
        raise InputError(
            f"cannot run freely: input {', '.join(map(repr, names))} cannot be fed back, because "
            f"no output forecasts it. Give its coming values with --ahead FILE, or in further rows "
            f"of {path} that leave {', '.join(c.name for c in design.outputs)} empty"
        )
    else:
        return Plan(past, USUAL_STEPS if steps is None else steps)
    steps = len(coming) if steps is None else steps
    return Plan(past, steps, coming if known else None, _keys(data, len(coming), steps))


def _keys(data: Dataset, coming: int, steps: int) -> dict[str, list[Any]]:
    if not data.origin or steps > coming:
        return {}
    keys = data.origin.keys.iloc[data.origin.rows[-coming:][:steps]]
    return {name: column.tolist() for name, column in keys.items()}
