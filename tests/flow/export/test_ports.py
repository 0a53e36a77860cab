"""Exports with a bus or `s_axis_tlast`: their test bench, their FuseSoC file, and `verify`."""

import subprocess
import sys
from pathlib import Path

import pytest
from designs import CORES, design_of, random_classifier
from soc import ENGINES, QUICK, bus_verilog

from bitpond.flow.export import write_verilog
from bitpond.flow.verify import verify
from bitpond.hdl.bus.registers import Register
from bitpond.model import ToolError

pytestmark = pytest.mark.xdist_group("bus")


def test_verify_ends_sequences_by_tlast_and_fails_a_file_that_ignores_it(tmp_path):
    design, file = design_of(CORES["conditioned"]()), tmp_path / "core.v"
    file.write_text(verilog := bus_verilog(*QUICK[0]))
    assert verify(design, verilog=file, samples=400, tlast=True).mismatches == 0
    deaf = verilog.replace("<= s_axis_tlast;", "<= 0;").replace("? s_axis_tlast :", "? 1'b0 :")
    assert deaf != verilog
    file.write_text(deaf)
    with pytest.raises(ToolError, match="were due"):
        verify(design, verilog=file, samples=400)


@pytest.mark.slow
@pytest.mark.parametrize("name", ENGINES)
def test_every_core_takes_tlast(name):
    engine = ENGINES[name]()
    core = engine.core
    if getattr(core, "segments", 1) > 1:
        core = core.replace(weights=core.weights[:1])
    assert verify(design_of(core), engine=engine.name, samples=600, tlast=True).mismatches == 0


@pytest.mark.slow
@pytest.mark.parametrize("on", ["cocotb", "netlist"])
def test_the_other_simulators_take_a_file_with_a_bus(on, tmp_path):
    (file := tmp_path / "core.v").write_text(bus_verilog(*QUICK[0]))
    assert (
        verify(design_of(CORES["conditioned"]()), on=on, verilog=file, samples=60).mismatches == 0
    )


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("verilog segments.json -o out --tlast", "2 segments"),
        ("verify segments.json --tlast", "2 segments"),
        ("verilog segments.json -o out --bus apb", "axi-lite, wishbone"),
        ("verify fixed.json --tlast --on amaranth", "rtl, cocotb, netlist"),
        ("verify fixed.json --tlast --verilog plain.v", "has no s_axis_tlast"),
    ],
)
def test_impossible_ports_are_refused(command, complaint, bitpond):
    design_of(random_classifier(0, segments=2)).save("segments.json")
    design_of(CORES["fixed"]()).save("fixed.json")
    Path("plain.v").write_text("module bitpond_core(clk); endmodule")
    assert complaint in bitpond(command).error()
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("ports", [{}, {"bus": "axi-lite", "tlast": True}, {"bus": "wishbone"}])
def test_fusesoc_runs_the_test_bench_and_fails_with_it(ports, tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    file = write_verilog(design_of(CORES["trend"]()), tmp_path / "ip", module="no", **ports)
    sheet = file.with_suffix(".md").read_text()
    assert all(f"| {r.name} |" in sheet for r in Register) == ("bus" in ports)
    assert ("`s_axis_tlast`" in sheet) == ("tlast" in ports)

    def simulate():
        command = ["--cores-root", "ip", "run", "--clean", "--target", "sim", "no"]
        fusesoc = Path(sys.executable).with_name("fusesoc")
        return subprocess.run([fusesoc, *command], cwd=tmp_path, capture_output=True, text=True)

    run = simulate()
    assert (run.returncode, "PASS: " in run.stdout) == (0, True), run.stderr
    answers = tmp_path / "ip/no_outputs.hex"
    answers.write_text("".join(answers.read_text().splitlines(True)[::-1]))
    run = simulate()
    assert (run.returncode != 0, "FAIL: " in run.stdout) == (True, True)
