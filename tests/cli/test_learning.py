import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from bitpond.flow.emulate import emulate
from bitpond.host.results import to_csv
from bitpond.learn import narma10
from bitpond.model import Design


@pytest.fixture
def drift(bitpond):
    u, y = narma10(500)
    Path("before.csv").write_text(to_csv(["u", "y"], np.column_stack([u, y])))
    Path("after.csv").write_text(
        to_csv(["u", "y"], np.column_stack([u, 0.7 * y + 0.3 * np.roll(u, 3)]))
    )
    return lambda more: bitpond(
        f"train before.csv -o m.json --inputs u --target y --neurons 20 --length 16 {more}"
    )


def test_retraining_against_the_board_loads_the_readout_back(bitpond, drift):
    drift("")
    with closing(emulate(Design.load("m.json"))) as board:
        result = bitpond("retrain m.json after.csv -o new.json --json --on", board.port).json()
        assert result["test_nmse"] < 0.3 < result["baselines"]["mean"]
        assert result == bitpond("retrain m.json after.csv -o new.json --json").json()
        on_board = bitpond("predict new.json after.csv --on", board.port).out
    assert (
        on_board
        == bitpond("predict new.json after.csv").out
        != bitpond("predict m.json after.csv").out
    )


def test_a_board_learns_unless_frozen_and_what_it_learnt_can_be_pulled(bitpond, drift):
    assert drift("--stdp --online").status == 0
    with closing(emulate(Design.load("m.json"))) as board:
        bitpond("predict m.json after.csv --freeze all --on", board.port)
        assert not bitpond("pull m.json", board.port, "-o", "l.json", "--json").json()["changed"]
        assert (
            bitpond("predict m.json after.csv --on", board.port).out
            == bitpond("predict m.json after.csv").out
        )
        assert (
            bitpond("verify m.json --samples 50 --json --on", board.port).json()["mismatches"] == 0
        )
        assert bitpond("pull m.json", board.port, "-o", "l.json", "--json").json()["changed"]
        assert (
            bitpond("predict m.json after.csv --on", board.port).out
            == bitpond("predict l.json after.csv").out
        )


def test_stdp_needs_streams(drift):
    assert "needs a stochastic reservoir" in drift("--stdp --kind fixed").error()


def test_a_dense_layer_runs_like_any_design(bitpond):
    Path("w.csv").write_text("a,b\n0.5,-0.25\n-1.0,1.0\n")
    Path("x.csv").write_text("b,a\n1.0,0.5\n-0.5,-1.0\n")
    assert "unipolar weight must be from 0 to 1" in bitpond("layer w.csv -o m.json").error()
    bitpond("layer w.csv -o m.json --bipolar")
    outputs = bitpond("predict m.json x.csv --on rtl --json").json()["predictions"]
    assert np.array(outputs) == pytest.approx(np.array([[0, 0.5], [-0.375, 0.5]]), abs=0.03)
    assert bitpond("verilog m.json -o out").status == 0


def test_the_synapse_comes_as_verilog_with_its_window(bitpond):
    result = bitpond("synapse -o out --stdp-window 8 --json").json()
    subprocess.run(["iverilog", result["verilog"]], check=True)
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")
