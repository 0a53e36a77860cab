"""Users' targets, checked against their inputs."""

from typing import Any

import numpy as np

from bitpond.model import InputError
from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Floats, check_range
from bitpond.model.readout.spec import MAX_OUTPUTS


def as_targets(y: Any, xs: list[Floats], listed: bool) -> tuple[list[Floats], list[str], bool]:
    """Targets to go with some sequences, their names, and whether they came as flat arrays."""
    if y is None:
        raise InputError("a regressor requires y to be passed, but the target y is None")
    parts = list(y) if listed else [y]
    if len(parts) != len(xs):
        raise InputError(f"X has {len(xs)} sequences, and y has {len(parts)}")
    ys = [
        as_sequences(part if hasattr(part, "ndim") else np.asarray(part), "y")[0] for part in parts
    ]
    for index, (x, target) in enumerate(zip(xs, ys, strict=True)):
        if target.shape != (len(x), ys[0].shape[1]):
            place = f" in sequence {index}" if listed else ""
            raise InputError(f"X has {len(x)} rows{place}, and y has shape {target.shape}")
    count = ys[0].shape[1]
    check_range("the number of targets", count, 1, MAX_OUTPUTS)
    names = getattr(parts[0], "columns", [getattr(parts[0], "name", None)] * count)
    names = [name if isinstance(name, str) else f"y{m}" for m, name in enumerate(names)]
    return ys, names, np.asarray(parts[0]).ndim == 1
