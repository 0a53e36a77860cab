"""The one reader, through each command that uses it."""

import csv
import io
import sys
from pathlib import Path

import numpy as np
import pytest
from tables import text

from bitpond.host.results import to_csv
from bitpond.learn import load, mackey_glass, narma10
from bitpond.model import Design

SMALL = "-o m.json --neurons 12 --kind fixed"
NOISE = np.random.default_rng(0).normal(size=(600, 2)).round(4)


def write(name, header, *columns):
    cells = [[str(cell).replace("nan", "") for cell in column] for column in columns]
    Path(name).write_text(text(header, list(map(",".join, zip(*cells, strict=True)))))


def rows(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.reader(io.StringIO(outcome.out)))


@pytest.fixture
def piped(bitpond, monkeypatch):
    """Runs `predict` on a file's bytes, a few lines at a time."""

    class Dripping(io.BytesIO):
        def read1(self, size):
            return super().read1(100)

    def run(name):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Dripping(Path(name).read_bytes())))
        return bitpond("predict m.json -")

    return run


def test_the_account_is_printed_given_as_json_and_saved(bitpond):
    write("d.csv", "time,site,x", range(300), [7] * 300, mackey_glass(300))
    printed = bitpond(f"train d.csv {SMALL}").out
    assert "300 rows (utf-8, comma-separated, decimal point, names on line 1)" in printed
    assert "time: time\n  left out: site (constant)" in printed
    reading = bitpond(f"train d.csv {SMALL} --time none --json").json()["reading"]
    assert (reading["separator"], reading["time"], reading["inputs"]) == ("comma", [], ["x"])
    assert Design.load("m.json").roles.columns == ("time", "site", "x")
    assert rows(bitpond("predict m.json d.csv"))[0] == ["predicted_x"]


def test_a_test_files_columns_are_matched_by_name(bitpond):
    x, y = np.sin(np.arange(400) / 6), 5 + np.sin(np.arange(400) / 2)
    write("d.csv", "x,y", x[:300], y[:300])
    write("same.csv", "x,y", x[300:], y[300:])
    write("swapped.csv", "y,x", y[300:], x[300:])
    same, swapped = (
        bitpond(f"train d.csv {SMALL} --json --test {n}.csv").json() for n in ("same", "swapped")
    )
    assert same["test_nmse"] == swapped["test_nmse"] < 0.01
    assert "No test, as the design was trained" in bitpond(f"train d.csv {SMALL} --test d.csv").out


def test_predict_answers_each_row_in_its_place_with_its_time_and_sequence(bitpond, piped):
    series, times = mackey_glass(400).reshape(2, 200), np.arange(200).repeat(2)
    write("d.csv", "time,store,x", times[::-1], ["=B", "A"] * 200, series.T.ravel()[::-1])
    bitpond(f"train d.csv {SMALL}")
    header, *results = rows(bitpond("predict m.json d.csv"))
    assert header == ["predicted_x", "time", "store"]
    assert [row[1:] for row in results[:2]] == [["199", "'=B"], ["199", "A"]]
    expected = np.ravel(load("m.json").predict(list(series)), order="F")[::-1]
    assert [float(row[0]) for row in results] == expected.tolist()
    assert "oldest first" in piped("d.csv").error()
    write("d.csv", "time,store,x", [*range(200)] * 2, np.repeat([*"AB"], 200), series.ravel())
    assert rows(piped("d.csv")) == rows(bitpond("predict m.json d.csv"))


def test_missing_targets_are_neither_fitted_nor_scored(bitpond, piped):
    u, y = NOISE[:, 0].copy(), 3 * NOISE[:, 0]
    u[100:110] = y[100:110] = y[::3] = np.nan
    write("d.csv", "u,y", u, y)
    result = bitpond(f"train d.csv {SMALL} --inputs u --target y --json").json()
    assert result["test_size"] == 80
    assert max(result["test_nmse"], result["baselines"]["linear"]) < 1e-5
    assert result["test_rmse"] == pytest.approx((result["test_nmse"] * np.nanvar(y[480:])) ** 0.5)
    assert result["rmse"]["mean"]["y"] == pytest.approx(3, rel=0.2)
    assert len(rows(bitpond("predict m.json d.csv"))) == 601
    assert rows(piped("d.csv")) == rows(bitpond("predict m.json d.csv"))


def test_wild_values_are_named_by_line_unless_they_are_kept(bitpond):
    x = mackey_glass(400)
    x[[150, 370]] = -9999
    write("d.csv", "time,x", range(400)[::-1], x[::-1])
    outcome = bitpond(f"train d.csv {SMALL} --json")
    assert "line 251, column 'x' (-9999); d.csv, line 31, column 'x'" in outcome.err
    assert max(outcome.json()["test_nmse"], outcome.json()["baselines"]["linear"]) < 0.01
    assert "wild" not in bitpond(f"train d.csv {SMALL} --keep-wild").err
    assert Design.load("m.json").inputs[0].step > 0.1


@pytest.mark.parametrize(
    "options", ["--inputs u --target y", "--target y", "--target y --horizon -2"]
)
def test_an_online_design_learns_from_a_pipe_as_from_a_file(bitpond, piped, options):
    u, y = narma10(300)
    write("d.csv", "u,y", u, y)
    bitpond(f"train d.csv {SMALL} --online {options}")
    write("d.csv", "y,u", np.where(np.arange(300) % 50 == 9, np.nan, y + 0.05), u)
    learning = rows(bitpond("predict m.json d.csv"))
    assert rows(piped("d.csv")) == learning != rows(bitpond("predict m.json d.csv --freeze all"))
    write("d.csv", "y,u", y + 9, u)
    assert "outputs left the design's output range" in bitpond("predict m.json d.csv").err
    assert "outputs left" in piped("d.csv").err


def test_retraining_never_calls_rows_that_shaped_the_design_test_rows(bitpond):
    for name, part in {"first": NOISE[:550], "all": NOISE, "some": NOISE[50:400]}.items():
        write(f"{name}.csv", "x", part[:, 0])
    bitpond(f"train first.csv {SMALL} --test-share 0")
    results = {
        n: bitpond(f"retrain m.json {n}.csv -o n.json --json") for n in ("first", "some", "all")
    }
    assert [result.json()["test_size"] for result in results.values()] == [0, 0, 50]
    assert "shaped this design" in results["some"].err
    size = bitpond(f"train all.csv {SMALL} --json").json()["test_size"]
    for share in (0.2, 0.5):
        again = bitpond(f"retrain m.json all.csv -o n.json --json --test-share {share}")
        assert again.json()["test_size"] == size


def test_labels_that_are_numbers_give_a_result_or_a_message(bitpond):
    sequences = np.arange(600) // 20
    write(
        "d.csv",
        "seq,x,label,wear",
        sequences,
        NOISE[:, 0] + sequences % 2,
        sequences % 2 + 0.5,
        sequences / 7,
    )
    assert bitpond(f"train d.csv {SMALL} --inputs x --json").json()["labels"] == ["0.5", "1.5"]
    assert rows(bitpond("predict m.json d.csv"))[:3] == [
        ["label", "seq"],
        ["0.5", "0"],
        ["1.5", "1"],
    ]
    assert "wear of each sequence" in bitpond(f"train d.csv {SMALL} --target wear").out


def test_an_equaliser_of_complex_signals_with_a_decision_delay(bitpond):
    sent = np.sign(NOISE) @ [1, 1j]
    received = np.convolve(sent, [0.1, 0.2j, 1])[:600]
    np.savez("d.npz", rx=received, tx=sent)
    parts = np.column_stack([received, sent]).view(float)
    Path("d.csv").write_text(to_csv(["rx_I", "rx_Q", "tx_I", "tx_Q"], parts))
    for name in ("d.npz", "d.csv"):
        line = f"train {name} -o m.json --neurons 24 --kind fixed --inputs rx --target tx --json"
        result = bitpond(f"{line} --horizon -4").json()
        assert result["test_rmse"] < 0.1
        predicted = load("m.json").predict(received)
        assert np.abs(predicted[54:] - sent[50:-4]).max() < 0.3
        printed = np.array(rows(bitpond(f"predict m.json {name}"))[1:], float)
        assert np.array_equal(printed @ [1, 1j], predicted)


def test_generate_with_inputs_that_are_known_ahead(bitpond):
    heater = np.repeat(NOISE[:40, 0], 10)
    temp = np.convolve(heater, [0, *0.8 ** np.arange(60)])[:400]
    write("past.csv", "time,heater,temp", range(380), heater[:380], temp[:380])
    write("plan.csv", "time,heater", range(380, 400), heater[380:])
    write("both.csv", "time,heater,temp", range(400), heater, [*temp[:380], *[np.nan] * 20])
    bitpond(f"train past.csv {SMALL} --target temp")
    outcome = bitpond("generate m.json both.csv")
    assert "warning" not in outcome.err
    assert rows(outcome) == rows(bitpond("generate m.json past.csv --ahead plan.csv --on rtl"))
    generated = np.array(rows(outcome)[1:], float)
    assert generated == pytest.approx(np.column_stack([temp[380:], range(380, 400)]), abs=0.05)
    past = np.column_stack([heater, temp])[:380]
    assert np.array_equal(load("m.json").generate(past, 20, ahead=heater[380:]), generated[:, 0])
    assert "--ahead" in bitpond("generate m.json past.csv").error()
    assert "known for 20 rows, not 21" in bitpond("generate m.json both.csv --steps 21").error()


def test_help_lists_the_ten_usual_options_first(bitpond):
    usual = bitpond("train --help").out.split("Options:")[1].split("\n\n")[0]
    options = [line.split()[0] for line in usual.splitlines() if line.startswith("  -")]
    assert len(options) == 10 + 1
    assert {"--target", "--kind", "-h,"} <= set(options)
