"""A classifier's features: states summed over the segments of each sequence."""

import numpy as np

from bitpond.learn.readout.scores import within_covariance
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.core.classifier import MAX_STEP_BITS, sequence_marks
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.stages.spec import STEP_FEATURE

JITTER_STEPS = 10_000


def joined(rows: list[Ints], segments: int = 1) -> tuple[Ints, Ints]:
    """Sequences laid end to end, and their marks."""
    return np.concatenate(rows), sequence_marks([len(sequence) for sequence in rows], segments)


def pooled_means(reservoir: AnyReservoir, rows: list[Ints], segments: int) -> Floats:
    """The chip's sums over each sequence's length, which does not change the winning class."""
    sums = Pool(reservoir, segments, MAX_STEP_BITS).run(*joined(rows, segments)).outputs
    return sums / (STEP_FEATURE * np.array([len(sequence) for sequence in rows], float)[:, None])


def state_jitter(reservoir: AnyReservoir, rows: list[Ints]) -> Floats:
    """How the states vary within the first few of some sequences."""
    ends = np.cumsum([len(sequence) for sequence in rows])
    rows = [sequence[:JITTER_STEPS] for sequence in rows[: ends.searchsorted(JITTER_STEPS) + 1]]
    cuts = np.cumsum([len(sequence) for sequence in rows[:-1]], dtype=int)
    return within_covariance(np.split(reservoir_states(reservoir, *joined(rows)) / 2**15, cuts))
