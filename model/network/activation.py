"""Activation tables. A design carries its own as integers, so no `tanh` runs after training."""

from collections.abc import Callable, Sequence

import numpy as np

from bitpond.model.base.spec import Floats, Ints, check_choice

SEGMENTS = 128
"""A table holds this many straight pieces, so one more knot."""
DRIVE_LIMIT = 4
"""Tables span drives from minus this to plus this, and are flat beyond."""
DRIVE_BITS = 18
"""A drive has the 15 fraction bits of a state, and room for the limit."""
SEGMENT_BITS = DRIVE_BITS - (SEGMENTS - 1).bit_length()
"""The bits of a drive that give its place within a piece."""

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "linear": lambda drive: np.clip(drive, -1, 1),
    "sine": np.sin,
    "relu": lambda drive: np.clip(drive, 0, 1),
    "bump": lambda drive: 2 * np.exp(-(drive**2) / 2) - 1,
    "abs": lambda drive: np.minimum(np.abs(drive) / 2, 1),
}


def activation_tables(names: Sequence[str]) -> Ints:
    """One row of knots for each named function."""
    for name in names:
        check_choice("the activation", name, ACTIVATIONS)
    drives = np.linspace(-DRIVE_LIMIT, DRIVE_LIMIT, SEGMENTS + 1)
    knots = np.rint([ACTIVATIONS[name](drives) * 2**15 for name in names])
    return knots.clip(-(2**15), 2**15 - 1).astype(np.int64)
