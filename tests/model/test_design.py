import json
from pathlib import Path

import numpy as np
import pytest
from designs import CORES, design_of, random_classifier, random_forecaster, random_reservoir
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bitpond.model import ClippingWarning, Design, InputError, Mark, engine_of
from bitpond.model.base.files import write_files
from bitpond.sim.vectors import stimulus

SAVED = sorted((Path(__file__).parent / "saved").glob("*.design.json"))


@pytest.mark.parametrize("name", CORES)
def test_a_saved_design_loads_equal(name, tmp_path):
    design = design_of(CORES[name]())
    design.save(tmp_path / "d.json")
    assert Design.load(tmp_path / "d.json") == design


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_files_of_every_format_still_give_their_outputs(path):
    record = json.loads(path.with_name(path.name.replace(".design", ".run")).read_text())
    outputs = Design.load(path).core.model().run(record["rows"], record["marks"]).outputs
    assert outputs.tolist() == record["outputs"]


def test_every_kind_has_a_saved_file():
    assert {f"format1-{name}.design.json" for name in CORES} <= {path.name for path in SAVED}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "JSON"),
        (b'{"bitpond_design": 1, "inpu', "JSON"),
        (b"\x80\x04pickle", "not a bitpond design"),
        (b"[1, 2]", "not a bitpond design"),
        (b'{"bitpond_design": 7}', "format 7.*upgrade"),
        (b'{"bitpond_design": 1}', "damaged: inputs"),
    ],
)
def test_other_files_are_refused_with_the_cause(content, complaint, tmp_path):
    (tmp_path / "d.json").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        Design.load(tmp_path / "d.json")


junk = st.sampled_from([None, -1, 0, 7, 2**70, 0.5, "x", True, [], {}, [[]], [1, [2]], [-99999]])


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(CORES)), st.data())
def test_a_damaged_file_is_refused_or_runs(tmp_path, name, data):
    place = fields = json.loads(design_of(CORES[name]()).model_dump_json())
    key = "core"
    while isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 5)):
        place = place[key]
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, dict) else range(len(place)))
        )
    place[key] = data.draw(junk)
    (tmp_path / "d.json").write_text(json.dumps(fields))
    try:
        core = Design.load(tmp_path / "d.json").core
    except InputError:
        return
    rows, marks = stimulus(core.ports, 5)
    assert len(core.model().run(rows, marks, states=True).states) == core.ports.stepped(marks).sum()


def test_a_neuron_may_not_read_a_state_that_is_not_yet_made():
    reservoir = random_reservoir(0)
    with pytest.raises(InputError, match="no lag"):
        reservoir.replace(sources=reservoir.sources * 0 + 5, lags=reservoir.lags * 0)


def test_input_beyond_the_range_saturates_and_is_counted():
    design = design_of(CORES["stochastic"]())
    with pytest.warns(ClippingWarning, match="2 of 3 samples"):
        rows, _ = design.encode([[0, 0.5], [1e300, 0], [0, -7]])
    assert rows.tolist() == [[0, 16384], [32767, 0], [0, -32768]]


def test_the_shape_id_ignores_contents_and_the_design_id_does_not():
    core = CORES["stochastic"]()
    other = core.replace(readout=core.readout.replace(shifts=core.readout.shifts + 1))
    assert (
        engine_of(other).shape_id()
        == engine_of(core).shape_id()
        != engine_of(CORES["fixed"]()).shape_id()
    )
    assert other.design_id() != core.design_id()


def test_a_failed_write_leaves_earlier_files_as_they_were(tmp_path):
    write_files(tmp_path, {"a": "old"})
    with pytest.raises(TypeError):
        write_files(tmp_path, {"a": "new", "b": None})
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "old")]


def test_specs_cannot_be_changed_in_place():
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(random_reservoir(0).gains, 0)


def test_outputs_at_their_limit_are_counted():
    core = random_forecaster(1, outputs=1)
    design = design_of(core.replace(readout=core.readout.replace(shifts=[0])))
    with pytest.warns(ClippingWarning, match="50 of 50 outputs left the design's output range"):
        design.predict(np.zeros((50, 2)))


def test_a_sequence_too_long_to_pool_is_refused():
    design = design_of(random_classifier(0, segments=2, step_bits=3))
    assert len(design.predict(np.zeros((16, 2)))) == 1
    with pytest.raises(InputError, match="17 rows, and this design can pool 16"):
        design.predict([np.zeros((4, 2)), np.zeros((17, 2))])


def test_a_missing_target_teaches_nothing():
    design, targets = design_of(CORES["learner"]()), np.zeros((5, 2))
    targets[1, 0] = np.nan
    marks = design.encode(np.zeros((5, 2)), targets)[1]
    assert np.flatnonzero(marks & Mark.FREEZE_READOUT).tolist() == [2]


@pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
def test_a_complex_signal_is_a_pair_of_channels(tmp_path):
    real = design_of(random_forecaster(3, channels=3))
    (a, i, q), (y_i, y_q) = real.inputs, real.outputs
    real.replace(
        inputs=[a, i, q.replace(imaginary=True)], outputs=[y_i, y_q.replace(imaginary=True)]
    ).save(tmp_path / "d.json")
    design, x = Design.load(tmp_path / "d.json"), np.random.default_rng(0).uniform(-1, 1, (9, 3))
    signals = np.column_stack([x[:, 0], x[:, 1] + 1j * x[:, 2]])
    assert np.array_equal(design.predict(signals), real.predict(x) @ [[1], [1j]])
    assert np.array_equal(design.predict(x), design.predict(signals))
    with pytest.raises(InputError, match="was real in training"):
        design.predict(signals + 1j)
    with pytest.raises(InputError, match="must follow a real one"):
        real.replace(inputs=[q.replace(imaginary=True), a, i])


@pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
def test_generating_with_a_known_input_is_predicting_on_its_own_forecasts():
    design = design_of(random_forecaster(1, outputs=1).replace(feedback=(-1, 0)))
    design = design.replace(outputs=[design.inputs[1]])
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 2))
    x[12:, 1:] = design.generate(x[:12], 8, ahead=x[12:, 0])
    assert np.array_equal(design.predict(x)[11:-1], x[12:, 1:])
    with pytest.raises(InputError, match="'in0' is known for 8 rows, not 9"):
        design.generate(x[:12], 9, ahead=x[12:, 0])


def test_a_design_with_no_active_neuron_loads_with_its_ids(tmp_path):
    r = random_reservoir(0)
    each = ("sources", "lags", "weights", "gains", "biases", "leaks", "activations")
    linear = r.replace(delays=[0, 2], **{name: getattr(r, name)[:0] for name in each})
    design = design_of(random_forecaster(0, reservoir=linear))
    design.save(tmp_path / "d.json")
    loaded = Design.load(tmp_path / "d.json")
    assert loaded == design
    assert engine_of(loaded.core).shape_id() == engine_of(design.core).shape_id()
