import subprocess
import sys

import pytest
from cocotb_tools.runner import get_results, get_runner
from designs import CORES, design_of, random_forecaster, verilog_of
from platforms import windows_text_files

from bitpond.flow.export.verilog import verilog_text
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import InputError, Stochastic, engine_of
from bitpond.sim.compiled import CompiledSimulation


def test_another_process_folder_or_system_writes_the_same_bytes(tmp_path):
    design = design_of(CORES["trend"]())
    design.save(tmp_path / "d.json")
    command = [sys.executable, "-m", "bitpond.cli", "verilog", "d.json", "-o", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = (tmp_path / "out/bitpond_core.v").read_text()
    with windows_text_files():
        assert text == verilog_text(design, engine_of(design.core))
    assert ".py" not in text


@pytest.mark.parametrize("name", CORES)
def test_verilator_finds_nothing_to_warn_of(name, tmp_path):
    (tmp_path / "core.v").write_bytes(verilog_of(name))
    lint = subprocess.run(["verilator", "--lint-only", "core.v"], cwd=tmp_path, capture_output=True)
    assert (lint.returncode, lint.stderr) == (0, b"")


@pytest.mark.parametrize("name", ["trend", "delay"])
def test_the_ports_work_with_cocotbext_axi(name, tmp_path):
    (tmp_path / "core.v").write_bytes(verilog_of(name))
    runner, top = get_runner("icarus"), {"hdl_toplevel": "bitpond_core", "build_dir": tmp_path}
    runner.build(sources=[tmp_path / "core.v"], timescale=("1ns", "1ps"), **top)
    assert get_results(runner.test("axi_bench", extra_env={"CORE": name}, **top)) == (1, 0)


def test_a_thousand_neurons_with_long_unrolled_streams_elaborate():
    core = random_forecaster(0, arithmetic=Stochastic(length=4096), active=1000)
    assert "[4095:0]" in core_verilog(engine_of(core, lanes=4096))


def test_two_hundred_neurons_take_under_240_clocks():
    core = random_forecaster(
        0, arithmetic=Stochastic(), channels=3, delays=20, active=180, outputs=1
    )
    engine = engine_of(core)
    assert 200 < CompiledSimulation(engine, core_verilog(engine).encode()).clocks().per_row < 240


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("stochastic", {"lanes": 3}, "lanes must be one of 1, 2, 4, 8, 16"),
        ("stochastic", {"lanes": 32}, "lanes must be one of"),
        ("fixed", {"lanes": 2}, "one of 1, not 2"),
        ("fixed", {"name": "a; b"}, "module name"),
        ("fixed", {"name": "logic"}, "keyword"),
        ("fixed", {"name": "reg"}, "keyword"),
    ],
)
def test_impossible_options_are_refused(name, options, complaint):
    with pytest.raises(InputError, match=complaint):
        core_verilog(engine_of(CORES[name](), options.get("lanes")), options.get("name", "core"))
