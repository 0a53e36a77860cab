"""Standing in for a board."""

from bitpond.boards.catalog import find_board
from bitpond.boards.top import link_verilog, timings
from bitpond.model import Design, engine_of
from bitpond.sim.emulator import Emulator, UartBoard

from .progress import Progress, announce_yosys, silent


def emulate(
    design: Design,
    board_name: str = "icebreaker",
    *,
    lanes: int | None = None,
    progress: Progress = silent,
) -> Emulator:
    """Serve a board's top level, all but its PLL, on a pseudo-terminal. Close it after use."""
    board = find_board(board_name)
    timing = timings(board, board.family())[0]
    announce_yosys(progress)
    progress("Compiling the board's Verilog")
    verilog = link_verilog(engine := engine_of(design.core, lanes), board, timing).encode()
    return Emulator(UartBoard(verilog, timing.mhz * 1e6 / timing.baud), engine.slowest_row())
