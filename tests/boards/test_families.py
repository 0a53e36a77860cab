"""Every board's pins and clock, short of a whole build; and whole builds behind the slow flag."""

import re
import subprocess
from pathlib import Path

import pytest
from designs import CORES, design_of
from wires import SimulatedWire

from bitpond.boards.catalog import BOARDS
from bitpond.boards.project import project_files
from bitpond.boards.top import Timing, timings
from bitpond.flow.build import build
from bitpond.hdl.export.tools import packaged, yosys
from bitpond.host.driver import BoardDriver
from bitpond.sim.emulator import UartBoard
from bitpond.sim.equivalence import Comparison, compare
from bitpond.sim.vectors import stimulus

OWN_BOARD = """
from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth.vendor import AlteraPlatform
from amaranth_boards.resources import UARTResource

class Mute(AlteraPlatform):
    device, package, speed, default_clk, connectors = "EP4CE22", "F17", "C6", "clk", []
    resources = [Resource("clk", 0, Pins("R8", dir="i"), Clock(50e6))]

class Own(Mute):
    resources = [*Mute.resources, UARTResource(0, rx="A3", tx="B4")]
"""


@pytest.mark.parametrize("name", BOARDS)
def test_every_clock_gives_a_baud_rate_within_one_percent(name):
    found = timings(BOARDS[name], BOARDS[name].family())
    rates = [timing.mhz * 1e6 / timing.divisor for timing in found]
    assert rates == pytest.approx([BOARDS[name].baud] * len(found), rel=0.0102)


def test_the_vivado_project_has_its_sources_pins_and_clock():
    board = BOARDS["arty-a7"]
    files = project_files(board, timings(board, board.family())[0], "// the link")
    assert all(name.encode() in files["top.tcl"] for name in ("top.v", "bitpond_link.v", "top.xdc"))
    assert b"xc7a35ticsg324-1L" in files["top.tcl"]
    assert set(re.findall(rb"LOC (\w+)", files["top.xdc"])) == {b"E3", b"A9", b"D10"}
    assert b"-period 10.0" in files["top.xdc"]


def test_a_users_own_platform_becomes_a_project(bitpond):
    Path("mine.py").write_text(OWN_BOARD)
    design_of(CORES["dense"]()).save("m.json")
    built = bitpond("build m.json --board mine:Own -o out --json").json()
    assert (built["estimate"], built["clock_mhz"], built["fmax_mhz"]) == (True, 50, None)
    assert "PIN_A3" in Path("out/top.qsf").read_text()
    assert "sh build_top.sh" in bitpond("flash out").error()
    assert "needs a `uart`" in bitpond("build m.json --board mine:Mute -o out").error()
    assert "cannot load" in bitpond("build m.json --board mine:Gone -o out").error()


def test_every_ecp5_clock_keeps_the_pll_within_its_data_sheet():
    clocks = dict(BOARDS["ulx3s-85f"].family().pll_settings())
    assert {50, 75, 90, 100, 120, 150, 175, 200} <= set(clocks)
    for mhz, settings in clocks.items():
        detector = 25 / settings["CLKI_DIV"]
        vco = detector * settings["CLKFB_DIV"] * settings["CLKOP_DIV"]
        assert detector >= 10
        assert 400 <= vco <= 800
        assert vco / settings["CLKOS_DIV"] == pytest.approx(mhz)


def test_the_ulx3s_has_the_esp32s_boot_pin_pulled_up_on_every_version_of_the_board():
    board = BOARDS["ulx3s-85f"]
    pins = project_files(board, Timing(75, board.baud), "")["top.lpf"].decode()
    for site in ("L2", "F1"):
        name = re.search(rf'LOCATE COMP (\S+) SITE "{site}"', pins)[1]
        assert re.search(rf"IOBUF PORT {name}[^;]*PULLMODE=UP", pins)


@pytest.mark.slow
def test_the_gowins_pll_settings_are_gowin_plls(tmp_path):
    family = BOARDS["tang-nano-9k"].family()
    theirs = packaged("gowin_pll", ["-i", "27", "-o", "54", "-d", "GW1NR-9 C6/I5"], tmp_path)
    ours = family.clocks()[54]
    assert ours == {name: int(re.search(rf"\.{name}\((\d+)", theirs)[1]) for name in ours}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "preamble"),
    [("ulx3s-12f", b"\xff\xff\xbd\xb3"), ("tang-nano-9k", b"1010010111000011")],
)
def test_a_whole_build(name, preamble, tmp_path):
    manifest = build(design_of(CORES["dense"]()), name, tmp_path)
    assert preamble in (tmp_path / manifest.bitstream).read_bytes()[:2000]
    assert manifest.fmax_mhz >= manifest.clock_mhz >= 54


@pytest.mark.slow
def test_an_unpacked_bitstream_answers_through_its_uart_pins(tmp_path):
    """The HX8K on its own oscillator: `icebox_vlog` knows no DSP block, and no PLL is simulated."""
    core = CORES["stochastic"]()
    manifest = build(design_of(core), "hx8k", tmp_path, clock_mhz=12)
    packaged("yowasp-iceunpack", [manifest.bitstream, "chip.asc"], tmp_path)
    (tmp_path / "pins.pcf").write_text("set_io clk J3\nset_io rx B10\nset_io tx B12\n")
    command = ["icebox_vlog", "-d", "ct256", "-p", "pins.pcf", "chip.asc"]
    chip = subprocess.check_output(command, cwd=tmp_path, text=True)
    (tmp_path / "chip.v").write_text(chip.replace("module chip (", "module chip (input rst, "))
    yosys(
        "read_verilog -defer -DNO_ICE40_DEFAULT_ASSIGNMENTS +/ice40/cells_sim.v; "
        "read_verilog chip.v; hierarchy -top chip; proc -norom; flatten -noscopeinfo; "
        "opt -keepdc -nodffe -nosdff -purge; write_verilog -noattr flat.v",
        tmp_path,
    )
    board = UartBoard((tmp_path / "flat.v").read_bytes(), 12e6 / manifest.baud)
    driver = BoardDriver(core, SimulatedWire(board, baud=manifest.baud))
    assert compare(core, driver, *stimulus(core.ports, 50), reset_at=20) == Comparison(50, 0, None)
