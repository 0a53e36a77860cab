"""Users' targets, checked against their inputs."""

from typing import Any, NamedTuple

import numpy as np

from bitpond.learn.stages.wild_values import held
from bitpond.model import InputError
from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Flags, Floats, check_range
from bitpond.model.readout.spec import MAX_OUTPUTS


class Targets(NamedTuple):
    """The targets of sequences laid end to end. In a `missing` row, the last known ones stand."""

    values: Floats
    missing: Flags
    names: list[str]
    flat: bool


def as_targets(y: Any, xs: list[Floats], listed: bool) -> Targets:
    """Targets to go with some sequences. Those that a masked array masks are missing."""
    if y is None:
        raise InputError("a regressor requires y to be passed, but the target y is None")
    parts = list(y) if listed else [y]
    if len(parts) != len(xs):
        raise InputError(f"X has {len(xs)} sequences, and y has {len(parts)}")
    ys, masks = [], []
    for index, (x, part) in enumerate(zip(xs, parts, strict=True)):
        shape, place = np.shape(np.asarray(part)), f" in sequence {index}" if listed else ""
        if shape[:1] != (len(x),) or len(shape) > 2:
            raise InputError(f"X has shape {x.shape}{place}, and y has shape {shape}")
        masked = np.ma.isMaskedArray(part)
        ys += as_sequences(part.filled(0) if masked else _array(part), "y")
        masks.append(np.ma.getmaskarray(part if masked else ys[-1]).reshape(ys[-1].shape))
        if ys[-1].shape[1] != ys[0].shape[1]:
            raise InputError(f"y has shape {shape}{place}, and {ys[0].shape} in sequence 0")
    count, unknown = ys[0].shape[1], np.concatenate(masks)
    check_range("the number of targets", count, 1, MAX_OUTPUTS)
    names = getattr(parts[0], "columns", [getattr(parts[0], "name", None)] * count)
    names = [name if isinstance(name, str) else f"y{m}" for m, name in enumerate(names)]
    flat = np.asarray(parts[0]).ndim == 1
    return Targets(held(np.concatenate(ys), unknown), unknown.max(axis=1), names, flat)


def _array(values: Any) -> Any:
    """A frame keeps its names, for messages."""
    return values if hasattr(values, "ndim") else np.asarray(values)
