"""What verify makes of a file's header, of the user's data, and of what it cannot reach."""

import numpy as np
import pytest
from designs import CORES, design_of, verilog_of

from bitpond.flow.export.header import header, misstatement
from bitpond.flow.verify import verification, verify
from bitpond.model import InputError, Mark
from bitpond.sim.vectors import vectors

DESIGN = design_of(CORES["stochastic"]())
FIRST, SECOND = DESIGN.inputs


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"inputs": [FIRST.replace(step=1e-3), SECOND]}, "other scaling.*in0"),
        ({"inputs": [SECOND, FIRST]}, "other scaling.*in1"),
        ({"outputs": [c.replace(offset=1) for c in DESIGN.outputs]}, "other scaling.*out0"),
        ({"horizon": 3}, "horizon: 3"),
        ({"core": CORES["fixed"]()}, "made from design"),
    ],
)
def test_a_header_that_tells_of_another_design(changes, complaint):
    text = "// Copyright\n" + header(DESIGN.replace(**changes), "core")
    for line_end in ("\n", "\r\n"):
        found = misstatement(DESIGN, text.replace("\n", line_end).encode())
        with pytest.raises(InputError, match=complaint):
            raise InputError(found)


def test_labels_in_another_order_are_other_scaling():
    design = design_of(CORES["classifier"]())
    text = header(design.replace(labels=design.labels[::-1]), "core")
    assert "class 0" in misstatement(design, text.encode())


def test_the_right_logic_passes_only_under_a_true_header(tmp_path):
    file, text = tmp_path / "core.v", header(DESIGN, "core").encode() + verilog_of("stochastic")
    file.write_bytes(text.replace(b"\n", b"\r\n"))
    assert verify(DESIGN, verilog=file, samples=20).mismatches == 0
    with pytest.raises(InputError, match=r"not this design's Verilog.*other scaling"):
        verify(DESIGN.replace(inputs=[FIRST.replace(offset=1), SECOND]), verilog=file, samples=20)


def test_data_is_learnt_from_and_followed_by_generated_rows(monkeypatch):
    design, sent = design_of(CORES["learner"]()), []
    model, run = design.core.model(), design.core.model().run
    model.run = lambda rows, marks, states: sent.append((rows, marks)) or run(rows, marks, states=1)
    model.reset = run.__self__.reset
    monkeypatch.setattr(verification, "open_backend", lambda *_, **__: model)
    x, y = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 50, 2))
    result = verify(design, x, targets=y)
    rows, marks = map(np.concatenate, zip(*sent, strict=True))
    assert (result.samples, result.generated, result.mismatches) == (50, len(rows) - 50, 0)
    assert np.array_equal(rows[1:50, :2], np.rint(y[:-1] * 2**15))
    assert not (marks[:50] & Mark.FREEZE_READOUT).any()
    assert np.bitwise_or.reduce(marks[50:]) == sum(Mark)


def test_what_is_left_untried_is_named_with_the_samples_that_reach_it():
    core = CORES["classifier"]().replace(step_bits=10)
    (untried,) = vectors(core, 500).untried
    assert untried.startswith("the limit of 1,024 rows to a segment")
    enough = int(untried.split()[-2].replace(",", ""))
    assert (vectors(core, enough).untried, len(vectors(core, enough).rows)) == ((), enough)
    assert vectors(core, enough - 2).untried == (untried,)
