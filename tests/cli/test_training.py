from pathlib import Path

import numpy as np
import pytest

from bitpond.host.results import to_csv
from bitpond.learn import load, mackey_glass, narma10, nmse
from bitpond.model import Design


def test_the_score_is_that_of_the_saved_design_on_unseen_rows(project):
    result = project("train series.csv -o m.json --neurons 50 --horizon 9 --json").json()
    project("predict m.json series.csv -o out.csv")
    predicted, series, size = (
        np.loadtxt("out.csv", skiprows=1),
        mackey_glass(600),
        result["test_size"],
    )
    assert result["test_nmse"] == pytest.approx(nmse(predicted[:-9][-size:], series[-size:]))
    assert result["baselines"]["persistence"] == pytest.approx(
        nmse(series[:-9][-size:], series[-size:])
    )
    assert result["test_nmse"] < result["baselines"]["linear"] / 3
    assert predicted == pytest.approx(load("m.json").predict(series), abs=1e-12)


def test_test_rows_choose_nothing(project):
    series = mackey_glass(600)
    series[490:] = np.random.default_rng(0).uniform(-5, 5, 110)
    Path("other.csv").write_text(to_csv(["level"], series))
    outcome = project("train other.csv -o m.json --neurons 24 --length 16")
    assert Design.load("m.json").replace(settings={}) == Design.load("model.json").replace(
        settings={}
    )
    assert "samples lay outside the design's input range" in outcome.err


@pytest.mark.parametrize(
    ("options", "inputs", "targets", "horizon"),
    [
        ("", ["u", "y"], ["u", "y"], 1),
        ("--target y", ["u", "y"], ["y"], 1),
        ("--target y --inputs u", ["u"], ["y"], 0),
        ("--target Y --horizon 0", ["u"], ["y"], 0),
    ],
)
def test_default_columns_and_horizon(bitpond, options, inputs, targets, horizon):
    Path("d.csv").write_text(
        to_csv(["time", "u", "y"], np.column_stack([range(300), *narma10(300)]))
    )
    result = bitpond(f"train d.csv -o m.json --neurons 9 --json {options}").json()
    assert (result["inputs"], result["targets"], result["horizon"]) == (inputs, targets, horizon)


def test_a_classifier_from_a_table_of_sequences_and_from_a_ts_file(bitpond):
    rng = np.random.default_rng(0)
    cases = [(rng.normal(0, 1 + 4 * (n % 2), 20 + n), ["=calm", "wild"][n % 2]) for n in range(40)]
    rows = [f"{n},{x},{label}" for n, (xs, label) in enumerate(cases) for x in xs]
    Path("d.csv").write_text("\n".join(["take,x,mood", *rows]))
    Path("d.ts").write_text(
        "\n".join(["@data", *(f"{','.join(map(str, x))}:{label}" for x, label in cases)])
    )
    for data in ("d.csv --sequence take --target mood", "d.ts --test d.ts"):
        result = bitpond(f"train {data} -o m.json --neurons 30 --json").json()
        assert result["test_accuracy"] == 1 > result["baselines"]["majority"]
        printed = bitpond(f"predict m.json {data.split()[0]}").out
        assert [row.split(",")[0] for row in printed.split()] == ["label", *["'=calm", "wild"] * 20]


def test_generate_continues_a_series(project):
    generated = project("generate model.json series.csv --steps 7 --json").json()["predictions"]
    assert np.ravel(generated) == pytest.approx(load("model.json").generate(mackey_glass(600), 7))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("train missing.csv -o model.json", "missing.csv: No such file"),
        ("train . -o model.json", "holds no recordings or images"),
        ("train model.json -o m.json", "model.json"),
        ("train series.csv -o series.csv", "one of the input files"),
        ("train series.csv -o series.csv/m.json", "is a file, not a folder"),
        ("train series.csv -o model.json --target nope", "no column 'nope'"),
        ("train series.csv -o model.json --length 100", "stream length must be one of"),
        ("train series.csv -o model.json --neurons 0", "number of neurons must be"),
        ("train series.csv -o model.json --neurons many", "--neurons"),
        ("train series.csv -o model.json --horizon 600", "horizon must be"),
        ("train series.csv -o model.json --horizon 598", "too little data"),
        ("train series.csv -o model.json --horizon 0", "cannot be an input too"),
        ("train series.csv -o model.json --washout 900", "washout of 900"),
        ("train series.csv -o model.json --leak 0.5", "leak applies only to random wiring"),
        ("train series.csv -o model.json --online --horizon 2", "horizon of 0 or 1"),
        ("train series.csv -o model.json --segments 2", "does not apply to a forecaster"),
        ("predict series.csv series.csv", "not a whole design file"),
        ("predict model.json series.csv -o model.json", "one of the input files"),
        ("predict model.json series.csv --on rlt", "choose model, amaranth"),
        ("verify model.json --samples 0", "number of samples"),
        ("verify model.json --verilog missing.v", "missing.v: No such file"),
        ("verilog model.json -o series.csv", "is a file, not a folder"),
        ("verilog model.json -o out --lanes 5", "lanes must be one of"),
        ("build model.json --board nope -o out", "unknown board 'nope'"),
        ("build model.json --board icebreaker -o out --clock 900", "not 900"),
        ("flash .", "holds no bitstream"),
    ],
)
def test_bad_arguments_get_one_line_and_change_no_file(project, line, complaint):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = project(line)
    assert complaint in outcome.error()
    assert outcome.out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    ["train series.csv", "retrain model.json series.csv", "layer series.csv", "pull model.json no"],
)
def test_a_design_replaces_only_a_design_and_the_path_is_checked_first(project, command):
    Path("notes.csv").write_text("a,b\n1,2\n")
    Path("locked.json").write_bytes(Path("model.json").read_bytes())
    Path("locked.json").chmod(0o444)
    Path("shut").mkdir(0o555)
    for output, complaint in [
        ("notes.csv", "is not a design"),
        ("locked.json", "it is read-only"),
        ("shut/new/m.json", "the folder is read-only"),
    ]:
        outcome = project(f"{command} -o {output}")
        assert complaint in outcome.error()
        assert "Reading" not in outcome.err
    assert Path("notes.csv").read_text() == "a,b\n1,2\n"


def test_a_few_unlike_series_are_each_learnt_from_and_each_tested(bitpond):
    x = mackey_glass(300)
    lines = [
        f"{t},{name},{x[t] + level}" for t in range(300) for name, level in [("a", 0), ("b", 2)]
    ]
    Path("long.csv").write_text("\n".join(["time,sensor,value", *lines]))
    outcome = bitpond("train long.csv -o m.json --neurons 20 --json")
    assert (outcome.json()["train_size"], outcome.json()["test_size"]) == (480, 118)
    assert outcome.json()["test_nmse"] < outcome.json()["baselines"]["persistence"]
    assert bitpond("retrain m.json long.csv -o n.json --json").json()["test_size"] == 118
