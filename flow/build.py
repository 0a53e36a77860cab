"""Building a bitstream: choosing clock and lanes, and keeping a manifest of the result."""

import tempfile
from importlib import metadata
from pathlib import Path

from bitpond.boards.build import PLACER_LOG, DoesNotFit, Placement, pack, place
from bitpond.boards.catalog import Board, find_board
from bitpond.boards.top import Timing, link_verilog, timings
from bitpond.hdl.verilog import core_verilog
from bitpond.model import Core, Design, ToolError
from bitpond.model.files import check_folder, write_files
from bitpond.model.protocol import FRAME_EFFICIENCY
from bitpond.sim.compiled import CompiledSimulation

from .backends import announce_yosys
from .manifest import DESIGN_FILE, MANIFEST_FILE, Manifest, digest
from .progress import Progress, silent

ATTEMPTS = 4


def build(
    design: Design,
    board_name: str,
    folder: Path | str,
    *,
    clock_mhz: float | None = None,
    lanes: int | None = None,
    baud: int | None = None,
    progress: Progress = silent,
) -> Manifest:
    """Make a bitstream, unless the folder already holds this very build.

    Unless told otherwise, it takes the most lanes that fit and the fastest clock that is met.
    """
    folder, board, core = Path(folder), find_board(board_name, baud), design.core
    check_folder(folder)
    family = board.family()
    clocks = timings(board, family, clock_mhz)
    announce_yosys(progress)
    progress("Generating Verilog")
    tools = {name: metadata.version(name) for name in ("bitpond", "amaranth", *family.packages())}
    asked = (
        design.model_dump_json(),
        board,
        clock_mhz,
        tools,
        link_verilog(core, board, clocks[0], lanes),
    )
    recipe = digest(repr(asked).encode())
    if (earlier := Manifest.find(folder)) and earlier.recipe == recipe:
        progress("The build is up to date")
        return earlier

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        fewer = [n for n in reversed(core.lane_counts()) if n <= core.lanes(None)]
        lane_choices = fewer if lanes is None else [lanes]
        placement, timing, lanes = _fit(core, board, clocks, lane_choices, work, progress)
        progress("Packing the bitstream")
        bitstream, log = pack(board, work).read_bytes(), (work / PLACER_LOG).read_bytes()
    progress("Counting clocks in simulation")
    per_row = CompiledSimulation(core, core_verilog(core, lanes).encode()).clocks().per_row
    ports, name = core.ports, f"bitpond{family.suffix}"
    sent = 1 + ports.input_words * ports.input_bits // 8 + ports.per_sequence
    received = 1 if ports.per_sequence else ports.output_words * ports.output_bits // 8
    manifest = Manifest(
        board=board.name,
        bitstream=name,
        sha256=digest(bitstream),
        design_id=core.design_id(),
        recipe=recipe,
        tools=tools,
        **placement.used,
        available=placement.available,
        lanes=lanes,
        clock_mhz=timing.mhz,
        fmax_mhz=placement.fmax_mhz,
        cycles_per_sample=per_row,
        samples_per_second=round(timing.mhz * 1e6 / per_row),
        baud=timing.baud,
        link_samples_per_second=round(timing.baud / 10 * FRAME_EFFICIENCY / max(sent, received)),
    )
    files = {name: bitstream, PLACER_LOG: log, DESIGN_FILE: design.model_dump_json().encode()}
    write_files(folder, files | {MANIFEST_FILE: manifest.model_dump_json(indent=2).encode()})
    return manifest


def _fit(
    core: Core,
    board: Board,
    clocks: list[Timing],
    lane_choices: list[int],
    work: Path,
    progress: Progress,
) -> tuple[Placement, Timing, int]:
    """Step down through the lanes until the design fits, and through the clocks until it is met."""
    misses = 0
    while True:
        timing, lanes = clocks[0], lane_choices[0]
        try:
            placement = place(core, board, timing, lanes, misses + 1, work, progress)
        except DoesNotFit as shortage:
            if shortage.resource != "logic_cells" or len(lane_choices) == 1:
                raise
            lane_choices = lane_choices[1:]
            continue
        if placement.fmax_mhz >= timing.mhz:
            return placement, timing, lanes
        misses += 1
        if misses == 1 and placement.fmax_mhz > 0.9 * timing.mhz:
            continue  # another seed may well make it
        clocks = [t for t in clocks[1:] if t.mhz <= placement.fmax_mhz * (1 - 0.02 * misses)]
        if not clocks or misses == ATTEMPTS:
            raise ToolError(
                f"the design misses its {timing.mhz:g} MHz clock: it reaches "
                f"{placement.fmax_mhz:g} MHz. Ask for a lower --clock, or for none"
            )
