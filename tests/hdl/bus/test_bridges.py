"""The exported ports, before other people's tools."""

import re
import subprocess

import pytest
from cocotb_tools.runner import get_results, get_runner
from soc import QUICK, bus_verilog

from bitpond.sim.adapter import ports_of

CASES = [*QUICK, pytest.param("classifier", "axi-lite", marks=pytest.mark.slow)]
CASES += [pytest.param("conditioned", "wishbone", marks=pytest.mark.slow)]
pytestmark = pytest.mark.xdist_group("bus")


@pytest.mark.parametrize(("name", "bus"), CASES)
def test_a_bus_works_with_cocotbext_under_stalls_and_passes_verilator(name, bus, tmp_path):
    (tmp_path / "core.v").write_text(bus_verilog(name, bus))
    lint = subprocess.run(["verilator", "--lint-only", "core.v"], cwd=tmp_path, capture_output=True)
    assert (lint.returncode, lint.stderr) == (0, b"")
    runner, top = get_runner("icarus"), {"hdl_toplevel": "bitpond_core", "build_dir": tmp_path}
    runner.build(sources=[tmp_path / "core.v"], timescale=("1ns", "1ps"), **top)
    settings = {"CORE": name, "COCOTB_LOG_LEVEL": "WARNING"}
    assert get_results(runner.test("bus_bench", extra_env=settings, **top)) == (1, 0)


@pytest.mark.parametrize(("name", "bus"), QUICK)
def test_vivado_is_told_of_each_interface_its_clock_and_the_reset(name, bus):
    verilog = bus_verilog(name, bus)
    found = re.findall(r"((?:  \(\* X_INTERFACE.*\n)+)  (?:in|out)put (?:\S+ )?(\w+);", verilog)
    told = {port: re.findall(r'"(.*)"', lines) for lines, port in found}
    assert set(told) == {p for p in ports_of(verilog)[1] if re.match("._axi|clk|rst|irq", p)}
    clocked = "s_axis:m_axis" + ":s_axi" * (bus == "axi-lite")
    assert told["clk"] == [
        "xilinx.com:signal:clock:1.0 clk CLK",
        f"ASSOCIATED_BUSIF {clocked}, ASSOCIATED_RESET rst",
    ]
    assert told["rst"] == ["xilinx.com:signal:reset:1.0 rst RST", "POLARITY ACTIVE_HIGH"]
    assert told["m_axis_tlast"] == ["xilinx.com:interface:axis:1.0 m_axis TLAST"]
    if bus == "axi-lite":
        assert told["s_axi_rdata"] == ["xilinx.com:interface:aximm:1.0 s_axi RDATA"]
