"""Standing in for a board."""

from bitpond.boards.catalog import find_board
from bitpond.boards.top import link_verilog, timings
from bitpond.model import Design
from bitpond.sim.emulator import Emulator, UartBoard

from .progress import Progress, announce_yosys, silent


def emulate(
    design: Design,
    board_name: str = "icebreaker",
    *,
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    progress: Progress = silent,
) -> Emulator:
    """Serve a board's top level, all but its PLL, on a pseudo-terminal. Close it after use."""
    board, chosen = find_board(board_name), design.engine_for(engine, lanes, samples_per_clock)
    timing = timings(board, board.family())[0]
    announce_yosys(progress)
    progress("Compiling the board's Verilog")
    verilog = link_verilog(chosen, board, timing).encode()
    return Emulator(UartBoard(verilog, timing.mhz * 1e6 / timing.baud), chosen.slowest_row())
