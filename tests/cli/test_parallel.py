"""The commands, on the parallel engine."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from designs import CORES, design_of, loop_free_forecaster, random_forecaster

from bitpond.learn.datasets import mackey_glass
from bitpond.model import Design, Fixed

TRAIN = "train series.csv -o m.json --horizon 20 --kind fixed --engine parallel --json"


@pytest.fixture
def series(bitpond):
    np.savetxt("series.csv", mackey_glass(1500), header="x", comments="")


@pytest.mark.usefixtures("series")
def test_a_design_is_trained_to_fit_and_keeps_its_engine(bitpond):
    assert bitpond(f"{TRAIN} --board icebreaker").json()["test_nmse"] < 0.005
    assert Design.load("m.json").engine == "parallel"
    cost = bitpond("report m.json series.csv -o page.html --json").json()["cost"]
    assert (cost["engine"], cost["fits"], cost["samples_per_second"]) == ("parallel", True, 48e6)
    assert cost["logic_cells"] > 4000


@pytest.mark.slow
@pytest.mark.usefixtures("series")
def test_tuning_keeps_the_engine_and_counts_the_copies(bitpond):
    line = "tune series.csv --engine parallel --samples-per-clock 2 --vary neurons=6,9 --jobs 1"
    tuned = bitpond(f"{line} --vary kind=fixed --horizon 20 --json").json()
    assert tuned["best"]["cost"]["samples_per_second"] == 96e6
    assert Design.load(tuned["model"]).engine == "parallel"


@pytest.mark.slow
def test_the_exported_files_check_themselves_and_verify(bitpond):
    design_of(loop_free_forecaster(2, active=3, outputs=1)).save("m.json")
    options = "--engine parallel --samples-per-clock 3"
    assert bitpond(f"verilog m.json -o out {options}").status == 0
    assert "| `m_axis_tdata` | out | 48 |" in Path("out/bitpond_core.md").read_text()
    line = "iverilog -o bench bitpond_core.v bitpond_core_tb.v && vvp bench"
    assert b"PASS" in subprocess.check_output(line, shell=True, cwd="out")
    checking = "verify m.json --verilog out/bitpond_core.v --samples 300 --json"
    assert bitpond(f"{checking} {options}").json()["mismatches"] == 0
    assert "not as wide" in bitpond(checking).error()


@pytest.mark.parametrize(
    ("core", "complaint"),
    [
        (CORES["learner"], "do not learn"),
        (lambda: random_forecaster(1, arithmetic=Fixed(), active=40), "needs about"),
    ],
)
def test_a_build_that_cannot_work_is_refused_at_once(bitpond, core, complaint):
    design_of(core()).save("m.json")
    assert complaint in bitpond("build m.json --engine parallel --board hx8k -o bits").error()
    assert not Path("bits").exists()
