"""A project for a vendor's tools, where open ones cannot make the bitstream."""

import json

from bitpond.hdl.export.tools import yosys_output
from bitpond.model import InputError

from .catalog import Board
from .families.family import TOP
from .top import LINK_FILE, LINK_MODULE, Timing, Top


def project_files(board: Board, timing: Timing, link: str) -> dict[str, bytes]:
    """Sources, constraints and scripts, by name. `build_top.sh` runs the tools."""
    family = board.family()
    family.platform.add_file(LINK_FILE, link)
    try:
        plan = family.platform.prepare(Top(board, family, timing.mhz), TOP, emit_src=False)
    except (NotImplementedError, TypeError, ValueError) as error:
        raise InputError(f"Amaranth cannot make a project for {board.name}: {error}") from None
    return {
        name: text.encode() if isinstance(text, str) else text for name, text in plan.files.items()
    }


def synthesised_usage(board: Board, link: str) -> tuple[int, int, int] | None:
    """Logic cells, block RAMs and DSP blocks as Yosys maps the design, if it knows the chip."""
    family = board.family()
    if not family.mapping():
        return None
    script = f"read_verilog {LINK_FILE}; {family.synthesis(LINK_MODULE)}; tee -o n.json stat -json"
    counts = json.loads(yosys_output(script, {LINK_FILE: link.encode()}, "n.json"))
    return family.counted(counts["design"]["num_cells_by_type"])
