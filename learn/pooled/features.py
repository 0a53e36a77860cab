"""What a pooled readout sees: a reservoir's exact states, summed over parts of each sequence."""

import numpy as np

from bitpond.model import Mark
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.core.pooled import MAX_STEP_BITS
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.stages.spec import STEP_FEATURE

from .examples import Examples
from .scores import within_covariance

JITTER_STEPS = 10_000


def joined(rows: list[Ints], segments: int = 1) -> tuple[Ints, Ints]:
    """Sequences laid end to end, and their marks."""
    return np.concatenate(rows), sequence_marks([len(sequence) for sequence in rows], segments)


def pooled_means(reservoir: AnyReservoir, examples: Examples, segments: int) -> Floats:
    """[example, segment and node]: the chip's sums over each example's length."""
    (rows, marks), lengths = joined(examples.sequences, segments), examples.lengths
    if lead_in := examples.lead_in:  # it is pooled as a segment of its own, and dropped
        marks[lengths.cumsum() - lengths + lead_in - 1] = Mark.END_SEGMENT
    sums = Pool(reservoir, segments + bool(lead_in), MAX_STEP_BITS).run(rows, marks).outputs
    return sums[:, -segments * (reservoir.nodes + 1) :] / (
        STEP_FEATURE * (lengths - lead_in)[:, None]
    )


def state_jitter(reservoir: AnyReservoir, rows: list[Ints]) -> Floats:
    """How the states vary within the first few of some sequences."""
    ends = np.cumsum([len(sequence) for sequence in rows])
    rows = [sequence[:JITTER_STEPS] for sequence in rows[: ends.searchsorted(JITTER_STEPS) + 1]]
    cuts = np.cumsum([len(sequence) for sequence in rows[:-1]], dtype=int)
    return within_covariance(np.split(reservoir_states(reservoir, *joined(rows)) / 2**15, cuts))
