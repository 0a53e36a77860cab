"""The exported test bench, under Icarus."""

import subprocess

import pytest
from designs import CORES, design_of, random_delay_classifier

from bitpond.flow.export import write_verilog
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import engine_of

CHANGES = {
    "learner": lambda core: core.replace(lms=core.lms.replace(shift=core.lms.shift + 1)),
    "dense": lambda core: core.replace(stdp=core.stdp.replace(depression=0.7)),
    "delay": lambda core: random_delay_classifier(8, step_bits=core.step_bits + 1),
    "pll_matcher": lambda core: core.replace(max_failures=core.max_failures + 1),
    "refined": lambda core: core.replace(
        reservoir=core.reservoir.replace(
            lags=core.reservoir.lags + (core.reservoir.lags == core.reservoir.lags.max())
        )
    ),
}


def verdict(folder):
    sources = ["bitpond_core.v", "bitpond_core_tb.v"]
    subprocess.run(["iverilog", "-o", "bench", *sources], cwd=folder, check=True)
    return subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_it_passes_its_own_core_and_fails_one_that_learns_or_remembers_otherwise(name, tmp_path):
    core = CORES[name]()
    file = write_verilog(design_of(core), tmp_path)
    assert verdict(tmp_path).startswith("PASS")
    file.write_text(core_verilog(engine_of(CHANGES[name](core))))
    assert "FAIL" in verdict(tmp_path)
