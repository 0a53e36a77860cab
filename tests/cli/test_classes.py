"""Labels for rows, numbers for sequences, and the options for classes."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bitpond.flow.train.scoring import split
from bitpond.host.data import read_dataset

SMALL = "-o m.json --neurons 40"


def stream(order):
    """Runs of 120 rows, whose pitch goes with their state."""
    state = np.repeat(order, 120)
    signal = np.sin(np.cumsum(0.3 + 0.7 * state)) + np.random.default_rng(0).normal(
        0, 0.2, len(state)
    )
    return pd.DataFrame({"acc": signal, "label": np.array(["sit", "walk", "run"])[state]}), state


def test_a_changing_label_gives_a_labeller(bitpond, monkeypatch):
    table, _ = stream([0, 1, 2] * 5)
    table.loc[200:230, "label"] = None
    table.to_csv("a.csv", index=False)
    result = json.loads(bitpond(f"train a.csv {SMALL} --every 2 --json").out)
    assert result["test_accuracy"] > 0.9 > 0.6 > max(result["baselines"].values())
    assert result["worst_class_accuracy"] <= result["balanced_accuracy"]
    printed = bitpond("predict m.json a.csv --scores").out
    found = pd.read_csv(io.StringIO(printed))
    assert list(found) == ["label", "p_run", "p_sit", "p_walk"]
    assert (found.label == table.label).mean() > 0.9
    assert (found.iloc[:, 1:].idxmax(axis=1) == "p_" + found.label).all()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("a.csv").read_bytes())))
    assert bitpond("predict m.json - --scores").out == printed
    bitpond("report m.json a.csv -o r.html")
    assert "360 rows" in Path("r.html").read_text()


def test_the_task_settles_what_a_column_of_numbers_is(bitpond):
    table, state = stream([0, 1, 2] * 3)
    table.assign(label=state).rename(columns={"label": "state"}).to_csv("a.csv", index=False)
    result = bitpond(f"train a.csv {SMALL} --target state --task label --test a.csv --json")
    assert json.loads(result.out)["labels"] == [0, 1, 2]
    assert json.loads(result.out)["inputs"] == ["acc"]
    table.to_csv("b.csv", index=False)
    assert read_dataset("b.csv", task="forecast").target_names == ["acc"]
    with pytest.raises(ValueError, match="needs a class for each sequence"):
        read_dataset("b.csv", task="classify")


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 1, 2] * 5, [0, 1, 0, 1, 0, 2, 0, 1]])
def test_test_rows_are_stretches_of_every_class_apart_from_the_fitted_ones(order, tmp_path):
    table, _ = stream(order)
    table.to_csv(tmp_path / "a.csv", index=False)
    parts = split(read_dataset(tmp_path / "a.csv"), None, 0.2, 0)
    tested = np.flatnonzero(~pd.isna(parts.test_ys[0]))
    pieces = zip(parts.pieces, parts.xs, strict=True)
    fitted = np.concatenate([start + np.arange(len(x)) for (_, start), x in pieces])
    assert set(table.label[tested]) == set(table.label[fitted]) == set(table.label)
    assert np.abs(tested[:, None] - fitted).min() > 15
    assert np.count_nonzero(np.diff(tested) > 1) < 3
    assert 0.15 < len(tested) / len(table) < 0.3


def sequences(values):
    rows = np.arange(40 * len(values))
    wave = np.sin(rows * np.repeat(values, 40)) + np.random.default_rng(0).normal(0, 0.1, len(rows))
    return pd.DataFrame({"seq": rows // 40, "x": wave, "wear": np.repeat(values, 40)})


def test_one_number_for_each_sequence(bitpond):
    wear = np.random.default_rng(1).uniform(0.5, 1.2, 60)
    sequences(wear).to_csv("a.csv", index=False)
    result = json.loads(bitpond(f"train a.csv {SMALL} --target wear --json").out)
    assert result["test_nmse"] < 0.05 < 0.5 < min(result["baselines"].values())
    found = pd.read_csv(io.StringIO(bitpond("predict m.json a.csv").out))
    assert list(found) == ["predicted_wear", "seq"]
    assert np.abs(found.predicted_wear - wear).max() < 0.15
    bitpond("report m.json a.csv -o r.html")
    assert "12 sequences" in Path("r.html").read_text()


def test_class_weights_and_none_of_these(bitpond):
    table = sequences([0.5, 0.5, 0.5, 1.2] * 10)
    table.assign(label=np.where(table.pop("wear") > 1, "bad", "ok")).to_csv("a.csv", index=False)
    printed = bitpond(f"train a.csv {SMALL} --class-weight bad=3 --reject 0.02").out
    assert "3 classes (bad, ok, none)" in printed
    assert "Balanced accuracy" in printed
    assert json.loads(Path("m.json").read_text())["settings"]["class_weight"] == {"bad": 3}
