"""The conditioners in front of each kind of core: reference, model and hardware."""

import numpy as np
import pytest
from designs import (
    CONDITIONING,
    CORES,
    design_of,
    learning,
    random_classifier,
    random_forecaster,
    verilog_of,
)
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

from bitpond.flow.verify import verify
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import ClippingWarning, Codes, Decimation, InputError, Mark, engine_of
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.stages import reference
from bitpond.model.stages.conditioning import FACTORS
from bitpond.model.stages.kernel import Conditioning
from bitpond.sim.compiled import CompiledSimulation

ends = st.integers(-(2**31), 2**31 - 1) | st.integers(-5000, 5000)
ranges = st.lists(ends, min_size=2, max_size=2, unique=True).map(sorted)


@given(ranges, seeds)
def test_codes_fill_at_least_half_of_a_word_in_order_and_none_is_clipped(span, seed):
    stage = Codes(ranges=[span])
    codes = np.sort(np.r_[span, np.random.default_rng(seed).integers(*span, 50)])[:, None]
    words, _ = Conditioning([stage], 1, 16).run(codes, np.zeros(52, np.uint8))
    assert np.array_equal(words, reference.words_of_codes(stage, codes, 16))
    assert -(2**15) <= words[0] <= words[-1] - 2**15 < 0
    if span[1] - span[0] < 2**16:
        assert len(np.unique(words)) == len(np.unique(codes))


@given(st.sampled_from(FACTORS), st.integers(1, 4), seeds)
def test_decimation_is_moving_means_however_the_rows_are_batched(factor, order, seed):
    rng, stage = np.random.default_rng(seed), Decimation(factor=factor, order=order)
    parts = [rng.choice([-(2**15), 2**15 - 1, 77], (n, 2)) for n in rng.integers(1, 9 * factor, 3)]
    rows, marks = np.vstack(parts), sequence_marks([len(part) for part in parts])
    model, cut = Conditioning([stage], 2, 16), rng.integers(len(rows))
    halves = model.run(rows[:cut], marks[:cut]), model.run(rows[cut:], marks[cut:])
    steps, step_marks = map(np.concatenate, zip(*halves, strict=True))
    wanted = [reference.decimated(stage, part) for part in parts]
    assert np.array_equal(steps, np.vstack(wanted))
    assert np.array_equal(step_marks, sequence_marks([len(part) for part in wanted]))


def test_the_flag_stays_up_from_a_code_out_of_range_until_the_next_sequence():
    model = random_forecaster(0, channels=1).replace(conditioning=[Codes(ranges=[(0, 9)])]).model()
    model.run([[0], [9], [10], [5], [5], [-1]], [0, 0, 0, Mark.END_SEQUENCE, 0, 0])
    assert model.saturated.tolist() == [False, False, True, True, False, True]


@pytest.mark.filterwarnings("ignore:.*outputs left")
def test_predict_holds_the_latest_answer_and_warns_of_codes_out_of_range():
    design = design_of(CORES["conditioned"]())
    x = [np.random.default_rng(n).random((n, 3)) / 9 for n in (9, 2, 4)]
    answers = design.decode(design.core.model().run(*design.encode(x)).outputs)
    latest = [0] * 7 + [1, 2] + [3] * 2 + [4] * 4
    assert np.array_equal(design.predict(x), answers[latest])
    with pytest.warns(ClippingWarning, match="1 of 2 samples"):
        design.encode([[0.1, 0, 0], [0.2, 0, 0]])


CODED = [Codes(ranges=[None, None, (0, 65535), (-512, 511)])]
FRONTED = {
    "classifier": lambda: random_classifier(4, channels=3).replace(conditioning=CONDITIONING),
    "frames": lambda: CORES["delay"]().replace(conditioning=[Decimation(factor=2, order=3)]),
    "learner": lambda: learning(random_forecaster(5), lms=True).replace(conditioning=CODED),
}


@pytest.mark.parametrize(
    "name",
    ["frames", *(pytest.param(n, marks=pytest.mark.slow) for n in ("classifier", "learner"))],
)
def test_the_hardware_of_any_core_agrees_with_its_model(name):
    result = verify(design_of(FRONTED[name]()), samples=600)
    assert (result.samples, result.mismatches) == (600, 0)


@pytest.mark.parametrize("name", ["conditioned", "detector"])
def test_rows_that_wait_in_the_conditioners_do_not_count_as_done(name):
    engine = engine_of(CORES[name]())
    simulation = CompiledSimulation(engine, verilog_of(name))
    per_row, latency = simulation.clocks()
    rows, marks = np.zeros((400, engine.ports.input_words), int), np.zeros(400, np.uint8)
    assert per_row == pytest.approx(simulation.stream_clocks(rows, marks) / 400, rel=0.06)
    assert 0.8 < latency / (per_row * engine.ports.rows_per_step) < 2.5


def test_verify_sees_a_wrong_flag(tmp_path):
    core = CORES["conditioned"]()
    text = core_verilog(engine_of(core)).replace("assign saturated = ", "assign saturated = 0 & ")
    (tmp_path / "core.v").write_text(text)
    first = verify(design_of(core), verilog=tmp_path / "core.v", samples=300).first
    assert first.where == "the saturation flag"


@pytest.mark.parametrize(
    ("stages", "complaint"),
    [
        (lambda: [Codes(ranges=[(3, 3)] * 4)], "must rise"),
        (lambda: [Codes(ranges=[(0, 1)])], "4 words"),
        (lambda: CODED * 2, "only the first"),
        (lambda: [Decimation(factor=3)], "decimation must be"),
        (lambda: [Decimation(factor=2)], "every row"),
    ],
)
def test_conditioning_that_cannot_work_is_refused(stages, complaint):
    with pytest.raises(InputError, match=complaint):
        FRONTED["learner"]().replace(conditioning=stages())
