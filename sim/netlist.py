"""A core after synthesis, as Verilog that the simulators can run."""

from importlib.resources import files

from bitpond.boards.catalog import find_board
from bitpond.hdl.export.tools import yosys_output


def synthesised(verilog: bytes, board: str = "icebreaker") -> bytes:
    """Map a design to an iCE40 board's cells as `build` does, with Yosys's models of those."""
    script = [
        "read_verilog design.v; hierarchy -auto-top; rename -top netlist",
        find_board(board).family().synthesis("netlist"),
        "write_verilog -noattr cells.v; design -reset",
        "read_verilog -defer -DNO_ICE40_DEFAULT_ASSIGNMENTS +/ice40/cells_sim.v",
        "read_verilog -defer -overwrite spram.v",
        "read_verilog cells.v; hierarchy -top netlist; proc -norom; flatten -noscopeinfo",
        "opt -keepdc -nodffe -nosdff -purge; write_verilog -noattr netlist.v",
    ]
    sources = {"design.v": verilog, "spram.v": files(__package__).joinpath("spram.v").read_bytes()}
    return yosys_output("; ".join(script), sources, "netlist.v")
