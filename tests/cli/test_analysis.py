import re
from pathlib import Path

import numpy as np

from bitpond.host.results import to_csv
from bitpond.learn import mackey_glass

HOSTILE = "<script>alert($\\frac$)</script>"


def test_a_report_repeats_trains_score_and_needs_nothing_beside_it(bitpond):
    Path("d.csv").write_text(to_csv([HOSTILE], mackey_glass(500)))
    trained = bitpond("train d.csv -o m.json --neurons 20 --test-share 0.3 --json").json()
    made = bitpond("report m.json d.csv -o r.html --json").json()
    assert (made["test_nmse"], made["baselines"]) == (trained["test_nmse"], trained["baselines"])
    page = Path("r.html").read_text()
    assert "kept out of training" in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    assert page.count("<img") == 6


def test_a_report_names_the_faults_of_a_chaotic_classifier(bitpond):
    rng = np.random.default_rng(0)
    rows = [[n, n % 2, rng.normal()] for n in range(40) for _ in range(12)]
    Path("d.csv").write_text(to_csv(["case", "label", "x"], np.array(rows)))
    chaos = "--spectral-radius 5 --activation tanh --leak 1 --input-scaling 0.2 --test-share 0"
    assert bitpond(f"train d.csv -o m.json --neurons 40 --fan-in 5 {chaos}").status == 0
    made = bitpond("report m.json d.csv -o r.html --json").json()
    assert not made["diagnostics"]["converges"]
    assert any("does not forget" in line for line in made["advice"])
    assert "The design was trained on them" in Path("r.html").read_text()


def test_a_report_does_not_overwrite_its_data(project):
    assert "one of the input files" in project("report model.json series.csv -o series.csv").error()


def test_tune_prints_the_front_and_saves_a_design(project):
    done = project("tune series.csv -o t --vary neurons=10,20 --vary spectral-radius=0.5")
    assert re.search(r"^\* .* n_neurons=\d+ spectral_radius=0.5 wiring=random", done.out, re.M)
    assert "repeat the last value" in done.out
    assert project("predict t/model.json series.csv --json").json()["rows"] == 600
