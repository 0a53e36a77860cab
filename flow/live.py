"""Predicting on a stream that has no end in sight."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from bitpond.model import Backend, ClippingWarning, Design, Mark
from bitpond.model.base.spec import Floats


def predict_live(
    design: Design, batches: Iterable[tuple[Floats, bool]], on: Backend, freeze: int = 0
) -> Iterator[np.ndarray]:
    """Results for batches of rows, each flagged if a sequence ends with it, as they come.

    A forecaster runs on through every batch. A classifier answers at each sequence's end.
    """
    on.reset()
    waiting: list[Floats] = []
    warned = False
    for rows, ends in batches:
        waiting += [rows] * bool(len(rows))
        if not waiting or (design.labels and not ends):
            continue
        with warnings.catch_warnings(
            record=True, action="always", category=ClippingWarning
        ) as clips:
            words, marks = design.encode(np.concatenate(waiting), freeze=freeze)
        if clips and not warned:
            warned = True
            message = "samples lay outside the design's input range and were clipped"
            warnings.warn(f"{message}; later ones are not reported", ClippingWarning, stacklevel=2)
        if not design.labels:
            marks[-1] ^= np.uint8(Mark.END_SEQUENCE)
        waiting = []
        yield design.decode(on.run(words, marks).outputs)
