"""Predicting on a stream that has no end in sight."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from bitpond.host.dataset import ahead
from bitpond.host.reading.stream import Batch
from bitpond.host.results import with_chances
from bitpond.model import Backend, ClippingWarning, Design, Mark
from bitpond.model.core.pooled import Pooled
from bitpond.model.design import START_ROWS


def predict_live(
    design: Design, batches: Iterable[Batch], on: Backend, freeze: int = 0, scores: bool = False
) -> Iterator[tuple[np.ndarray, list[list[str]]]]:
    """Results as batches of rows come, with the time and sequence cells that go with them.

    Each row is given the latest answer. A classifier answers at each sequence's end. With
    `scores`, each label comes with the classes' probabilities.
    """
    on.reset()
    waiting: list[Batch] = []
    answered, told = 0, set[str]()
    # The last rows are encoded again, as an online readout learns each row's target a row later.
    past = 1 + max(0, -design.horizon)
    inputs, targets = np.zeros((0, len(design.inputs))), np.zeros((0, len(design.outputs)))
    every, latest = on.ports.rows_per_output, np.zeros((1, on.ports.output_words), np.int64)
    for batch in batches:
        waiting += [batch] * bool(len(batch.inputs))
        due = isinstance(every, int) and answered + sum(len(b.inputs) for b in waiting) >= every
        if waiting and (batch.ends or due):
            again, taught = len(inputs), None
            inputs = np.concatenate([inputs, *(part.inputs for part in waiting)])
            if batch.targets is not None:
                targets = np.concatenate([targets, batch.targets])
                taught = ahead(targets, design.horizon)
            with warnings.catch_warnings(record=True, action="always") as clips:
                words, marks = design.encode(inputs, taught, freeze)
            if not batch.ends:
                marks[-1] ^= np.uint8(Mark.END_SEQUENCE)
            counts = on.answered(marks[again:]).cumsum()
            outputs = on.run(words[again:], marks[again:]).outputs
            if isinstance(every, int):
                outputs = np.vstack([latest, outputs])[np.maximum(counts, not answered)]
                latest = outputs[-1:]
            if clips:
                _tell_once("samples lay outside the design's input range", told)
            if design.clipped(outputs)[max(0, START_ROWS - answered) :].any():
                _tell_once("outputs left the design's output range", told)
            keys = [key for part in waiting for key in part.keys]
            results = design.decode(outputs)
            if scores and isinstance(design.core, Pooled):
                marks[-1] |= np.uint8(Mark.END_SEQUENCE)
                steps = design.core.pooled_steps(marks)[-1]
                results = with_chances(design, outputs[:, :-1] / steps)
            yield results, keys[: len(outputs)]
            answered, waiting = answered + len(outputs), []
            inputs, targets = inputs[-past:], targets[-past:]
        elif batch.ends and answered:  # the sequence's last row has run already
            on.reset()
        if batch.ends:
            answered, inputs, targets = 0, inputs[:0], targets[:0]


def _tell_once(fault: str, told: set[str]) -> None:
    if fault not in told:
        told.add(fault)
        message = f"{fault} and were clipped; later ones are not reported"
        warnings.warn(message, ClippingWarning, stacklevel=3)
