"""The compiled labeller and sequence regressor against the stages' references."""

import numpy as np
from designs import random_labeller, random_sequence_regressor
from hypothesis import given
from hypothesis import strategies as st

from bitpond.model.core.classifier import sequence_marks
from bitpond.model.stages import reference

LENGTHS = st.lists(st.integers(1, 30), min_size=1, max_size=3)


def run_in_two_parts(core, lengths):
    """The outputs, and each sequence's states."""
    rows = np.random.default_rng(0).integers(-(2**15), 2**15, (sum(lengths), 2))
    marks, model = sequence_marks(lengths), core.model()
    parts = [model.run(rows[part], marks[part], states=True) for part in (slice(4), slice(4, None))]
    outputs, states = map(np.concatenate, zip(*parts, strict=True))
    return outputs.tolist(), np.split(states, np.cumsum(lengths)[:-1])


@given(st.integers(0, 99), st.integers(0, 12), st.integers(1, 5), LENGTHS)
def test_a_labeller(seed, bits, every, lengths):
    core, expected = random_labeller(seed, bits, every), []
    (outputs, sequences), (smoothing, hysteresis, _) = run_in_two_parts(core, lengths), core.after
    for states in sequences:
        due = sorted({*range(every - 1, len(states), every), len(states) - 1})
        scores = reference.smoothed(smoothing, states)[due] @ core.weights[0].T
        expected += reference.with_winner(reference.favoured(hysteresis, scores)).tolist()
    assert outputs == expected


@given(st.integers(0, 99), st.integers(1, 6), LENGTHS)
def test_a_sequence_regressor(seed, step_bits, lengths):
    core = random_sequence_regressor(seed, step_bits=step_bits)
    outputs, sequences = run_in_two_parts(core, lengths)
    for found, states in zip(outputs, sequences, strict=True):
        (sums,) = reference.pooled(core.after[0], states, np.zeros(len(states), int))
        assert found == (core.weights[0] @ sums // min(len(states), 1 << step_bits)).tolist()
