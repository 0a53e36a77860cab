"""Users' targets, checked against their inputs."""

from collections.abc import Sized
from typing import Any, NamedTuple, cast

import numpy as np

from bitpond.learn.stages.wild_values import held
from bitpond.model import InputError
from bitpond.model.base.signals import as_sequences, is_complex
from bitpond.model.base.spec import Flags, Floats, check_range
from bitpond.model.readout.spec import MAX_OUTPUTS


class Targets(NamedTuple):
    """The targets of sequences laid end to end. In a `missing` row, the last known ones stand."""

    values: Floats
    missing: Flags
    names: list[str]
    flat: bool
    complex: bool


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
            raise InputError(
                f"X has shape {x.shape}{place}, and y has shape {shape}: each needs one row a step"
            )
        masked = np.ma.isMaskedArray(part)
        ys += as_sequences(part.filled(0) if masked else _array(part), "y")
        mask = np.ma.getmaskarray(part if masked else ys[-1]).reshape(len(x), -1)
        masks.append(mask.repeat(ys[-1].shape[1] // mask.shape[1], axis=1))
        if ys[-1].shape[1] != ys[0].shape[1]:
            raise InputError(f"y has shape {shape}{place}, and {ys[0].shape} in sequence 0")
    count, unknown = ys[0].shape[1], np.concatenate(masks)
    check_range(f"the number of targets, in y of shape {ys[0].shape},", count, 1, MAX_OUTPUTS)
    first, paired = parts[0], is_complex(np.asarray(parts[0]))
    names = getattr(first, "columns", [getattr(first, "name", None)] * (count >> paired))
    names = [name if isinstance(name, str) else f"y{m}" for m, name in enumerate(names)]
    values, flat = held(np.concatenate(ys), unknown), np.asarray(first).ndim == 1
    return Targets(values, unknown.max(axis=1), parts_of(names) if paired else names, flat, paired)


def parts_of(names: list[str]) -> list[str]:
    """The names of the channels of some complex columns."""
    return [f"{name}.{part}" for name in names for part in ("re", "im")]


def _array(values: Any) -> Any:
    """A frame keeps its names, for messages."""
    return values if hasattr(values, "ndim") else np.asarray(values)


def one_each(y: Any, sequences: Any) -> bool:
    """Whether there is one number for each of some sequences, and not one for each row."""
    if not isinstance(y, Sized) or not 0 < len(y) == len(sequences):
        return False
    first = np.asarray(cast(Any, y)[:1])
    return first.ndim == 1 or (first.shape == (1, 1) and all(len(x) > 1 for x in sequences))
