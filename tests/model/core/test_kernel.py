import numpy as np
import pytest
from designs import CORES, random_classifier, random_forecaster
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

from bitpond.model import InputError, Mark, Readout
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.stages import reference
from bitpond.sim.vectors import stimulus


@given(st.sampled_from(list(CORES)), seeds, st.integers(0, 40))
def test_streaming_in_pieces_equals_one_batch_and_reset_equals_a_fresh_start(name, seed, cut):
    core = CORES[name]()
    rows, marks = stimulus(core.ports, 40, seed)
    whole, model = core.model().run(rows, marks, states=True), core.model()
    model.run(rows[:7], [Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT] * 7)
    model.reset()
    model.batch_states = 100
    pieces = [model.run(rows[:cut], marks[:cut], states=True)]
    pieces += [model.step(row, mark) for row, mark in zip(rows[cut:], marks[cut:], strict=True)]
    for expected, got in zip(whole, zip(*pieces, strict=True), strict=True):
        assert np.array_equal(expected, np.concatenate(got))


@given(seeds, st.sampled_from([16, 32]), st.integers(0, 4), st.booleans())
def test_a_forecaster_is_the_chain_of_its_stages_references(seed, bits, derived, layered):
    core = random_forecaster(seed, 3, bits, channels=6, derived=derived, layered=layered, lag=3)
    core = core.replace(
        **{"output_feedback": (), "envelopes": [(0, 1)] * derived} if seed % 2 else {}
    )
    rows, marks = stimulus(core.ports, 60, seed)
    outputs, states = core.model().run(rows, marks, states=True)
    assert (states[:, :6] == reference.before(core.before, rows, marks, outputs)).all()
    readout, words = core.readout, reference.before(core.before[:1], rows, marks, outputs)
    exact = (states.astype(object) @ readout.weights.T + readout.biases) >> readout.shifts
    exact += reference.anchor_words(*core.after, words)
    assert (outputs == exact.clip(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)).all()


@given(seeds, st.integers(1, 3), st.integers(1, 4))
def test_a_classifier_is_the_chain_of_its_stages_references(seed, segments, step_bits):
    core = random_classifier(seed, segments=segments, step_bits=step_bits)
    rows, marks = stimulus(core.ports, 20, seed)
    marks[:-1] &= np.uint8(Mark.END_SEGMENT)
    outputs, states = core.model().run(rows, marks, states=True)
    scores = np.einsum("scn,sn->c", core.weights, reference.pooled(core.after[0], states, marks))
    assert np.array_equal(outputs, reference.with_winner(scores[None]))


def test_the_largest_sum_saturates_and_does_not_wrap():
    core = random_forecaster(0, outputs=1, channels=300, delays=0, active=1)
    weights = np.r_[np.full(300, -(2**15)), 0][None]
    core = core.replace(readout=Readout(weights=weights, biases=[0], shifts=[20]))
    rows = np.array([[-(2**15)] * 300, [2**15 - 1] * 300])
    assert core.model().run(rows).outputs.ravel().tolist() == [32767, -32768]


def test_feeding_back_is_the_same_as_sending_the_last_output():
    core = random_forecaster(3, outputs=1, channels=1)
    free = core.model().run(np.full((9, 1), 1234), [0] + [Mark.FEED_BACK] * 8).outputs
    assert len(np.unique(free)) > 2
    assert np.array_equal(core.model().run(np.vstack([[1234], free[:-1]])).outputs, free)


def test_scores_come_from_sums_over_segments_up_to_their_limit():
    core = random_classifier(0, segments=2, step_bits=2)
    rows, _ = stimulus(core.ports, 11)
    outputs, states = core.model().run(rows, sequence_marks([11], 2), states=True)
    features = np.column_stack([states >> 4, np.full(11, 2047)])
    scores = core.weights[0] @ features[:4].sum(0) + core.weights[1] @ features[6:10].sum(0)
    assert outputs.tolist() == [[*scores, scores.argmax()]]


def test_sequences_shorter_than_the_segment_count_are_marked():
    assert sequence_marks([1, 2, 7], 3).tolist() == [2, 1, 2, 0, 0, 1, 0, 1, 0, 2]


@pytest.mark.parametrize(
    ("rows", "complaint"), [([[0.5, 1]], "integers"), ([[1]], "shape"), ([[0, 2**15]], "word")]
)
def test_rows_that_the_chip_could_not_take_are_refused(rows, complaint):
    with pytest.raises(InputError, match=complaint):
        CORES["stochastic"]().model().run(rows)
