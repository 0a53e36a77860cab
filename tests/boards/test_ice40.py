import json
import re

import pytest
from designs import random_forecaster, verilog_of

from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import LINK_MODULE, link_verilog, timings
from bitpond.hdl.export.tools import yosys, yosys_output, yowasp
from bitpond.model import Fixed, InputError, engine_of

BOARD = BOARDS["icebreaker"]


@pytest.mark.parametrize("mhz", [24, 39, 48])
def test_the_pll_settings_are_icepll_s(mhz, tmp_path):
    printed = yowasp("icepll", ["-i", "12", "-o", str(mhz)], tmp_path)
    ours = dict(BOARD.family().pll_settings())[mhz]
    assert ours == {name: int(re.search(rf"{name}: +(\d+)", printed)[1]) for name in ours}


def test_a_clock_that_does_not_divide_into_the_baud_rate_gets_a_slower_link():
    (timing,) = timings(BOARD, BOARD.family(), 20)
    assert (round(timing.mhz), timing.baud) == (20, 1_000_000)


def test_no_clock_passes_the_rating_of_the_dsp_blocks():
    assert 49 < timings(BOARD, BOARD.family(), 50)[0].mhz <= 50
    with pytest.raises(InputError, match="DSP blocks are rated for 50 MHz, not 54"):
        timings(BOARD, BOARD.family(), 54)
    assert timings(BOARD, BOARD.family(), 54, dsps=False)[0].mhz == 54


def test_every_dsp_block_has_its_registers_inside_so_that_nextpnr_times_it_rightly(tmp_path):
    (tmp_path / "core.v").write_bytes(verilog_of("fixed"))
    yosys(
        f"read_verilog core.v; {BOARD.family().synthesis('bitpond_core')}; write_json n.json",
        tmp_path,
    )
    cells = json.loads((tmp_path / "n.json").read_text())["modules"]["bitpond_core"]["cells"]
    blocks = [cell["parameters"] for cell in cells.values() if cell["type"] == "SB_MAC16"]
    registers = (
        "A_REG",
        "B_REG",
        "PIPELINE_16x16_MULT_REG1",
        "TOP_8x8_MULT_REG",
        "BOT_8x8_MULT_REG",
    )
    assert [[int(block[name], 2) for name in registers] for block in blocks] == [[1] * 5] * 7


@pytest.mark.slow
def test_a_long_history_goes_in_the_large_rams_and_the_link_makes_way():
    core = random_forecaster(3, 1, arithmetic=Fixed(), channels=1, delays=0, active=3)
    core = core.replace(reservoir=core.reservoir.replace(lags=[[600] * 3] * 3))
    link = link_verilog(engine_of(core), BOARD, timings(BOARD, BOARD.family())[0])
    script = f"read_verilog l.v; {BOARD.family().synthesis(LINK_MODULE)}; write_verilog n.v"
    assert yosys_output(script, {"l.v": link.encode()}, "n.v").count(b"SB_SPRAM256KA") == 3
