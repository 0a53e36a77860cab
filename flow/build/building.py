"""Building for a board, and keeping a manifest of the result."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from bitpond.boards.build import PLACER_LOG, pack
from bitpond.boards.catalog import Board, find_board
from bitpond.boards.estimate import best_fit, choices
from bitpond.boards.families.family import RESOURCES, TOP, UNKNOWN
from bitpond.boards.project import project_files, synthesised_usage
from bitpond.boards.top import Timing, link_verilog, timings
from bitpond.flow.manifest import DESIGN_FILE, MANIFEST_FILE, Manifest, digest
from bitpond.flow.progress import Progress, announce_yosys, silent
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import Design, Engine, Ports
from bitpond.model.base.files import check_folder, write_files
from bitpond.model.protocol import FRAME_EFFICIENCY
from bitpond.sim.compiled import CompiledSimulation

from .fitting import affordable, fit
from .sensing import Sensor, attach, described, keeping_up, timed

Built = tuple[dict[str, bytes], dict[str, Any], Engine[Any], Timing]
"""Files by name, what the manifest says of them, the engine and the clock."""


def build(
    design: Design,
    board_name: str,
    folder: Path | str,
    *,
    clock_mhz: float | None = None,
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    baud: int | None = None,
    sensor: Sensor | None = None,
    progress: Progress = silent,
) -> Manifest:
    """Make a bitstream or a vendor's project, unless the folder already holds this very build.

    Unless told otherwise, it takes the most lanes that fit and the fastest clock that is met.
    With a `sensor` it needs no host, and takes no more of either than keeps up with ease.
    """
    folder, board, core = Path(folder), find_board(board_name, baud), design.core
    check_folder(folder)
    board = attach(design, board, sensor, samples_per_clock) if sensor else board
    family, attached = board.family(), board.attached
    tools, usual = family.versions(), design.engine_for(engine, lanes, samples_per_clock)
    engines = [usual] if family.capacity[0] == UNKNOWN else choices(usual, lanes)
    if family.placer:
        usual = affordable(engines, board)[-1]
    clocks = timings(board, family, clock_mhz, dsps=usual.footprint().multipliers > 0)
    if attached:
        usual, clocks = keeping_up(attached.source, engines, board, clocks)
        engines = [usual]
    announce_yosys(progress)
    progress("Generating Verilog")
    link = link_verilog(usual, board, clocks[0])
    pins = [repr(resource) for resource in family.platform.resources.values()]
    asked = (design.model_dump_json(), board, pins, clock_mhz, lanes, tools, link)
    recipe = digest(repr(asked).encode())
    if (earlier := Manifest.find(folder)) and earlier.recipe == recipe:
        progress("The build is up to date")
        return earlier

    @cache
    def simulated(engine: Engine[Any]) -> CompiledSimulation:
        progress("Counting clocks in simulation")
        return CompiledSimulation(engine, core_verilog(engine).encode())

    if attached:
        clocks = timed(attached.source, simulated(usual), clocks)
    make = _bitstream if family.placer else _project
    files, facts, built, timing = make(engines, board, clocks, progress)
    per_row, latency = simulated(built).clocks()
    link_rate = timing.baud / 10 * FRAME_EFFICIENCY / _row_bytes(built.ports)
    manifest = Manifest(
        board=board.name,
        design_id=core.design_id(),
        recipe=recipe,
        tools=tools,
        **facts,
        engine=built.name,
        lanes=built.lanes,
        samples_per_clock=samples_per_clock,
        clock_mhz=timing.mhz,
        cycles_per_sample=per_row if samples_per_clock == 1 else per_row / samples_per_clock,
        latency_cycles=latency or None,
        samples_per_second=round(timing.mhz * 1e6 * samples_per_clock / per_row),
        baud=timing.baud,
        link_samples_per_second=round(link_rate * samples_per_clock) * (not attached),
        sensing=attached and described(attached, built, timing),
    )
    files[DESIGN_FILE] = design.model_dump_json().encode()
    write_files(folder, files | {MANIFEST_FILE: manifest.model_dump_json(indent=2).encode()})
    return manifest


def _bitstream(
    engines: list[Engine[Any]], board: Board, clocks: list[Timing], progress: Progress
) -> Built:
    with tempfile.TemporaryDirectory() as scratch:
        found = fit(engines, board, clocks, Path(scratch), progress)
        progress("Packing the bitstream")
        packed = pack(board, found.folder)
        name, bitstream = f"bitpond{packed.suffix}", packed.read_bytes()
        files = {name: bitstream, PLACER_LOG: (found.folder / PLACER_LOG).read_bytes()}
    placed = found.placement
    facts = {"bitstream": name, "sha256": digest(bitstream), **placed.used}
    facts |= {"available": placed.available, "fmax_mhz": placed.fmax_mhz}
    return files, facts, found.engine, found.timing


def _project(
    engines: list[Engine[Any]], board: Board, clocks: list[Timing], progress: Progress
) -> Built:
    family, timing = board.family(), clocks[0]
    known = family.capacity[0] != UNKNOWN
    engine, guess = best_fit(engines, board)
    link = link_verilog(engine, board, timing)
    progress("Estimating the area")
    used = synthesised_usage(board, link) or [getattr(guess, name) for name in RESOURCES]
    progress("Writing the project")
    files, script = project_files(board, timing, link), f"build_{TOP}.sh"
    facts = {"project": script, "estimate": True, "sha256": digest(files[script])}
    available = dict(zip(RESOURCES, family.capacity, strict=True)) if known else {}
    return (
        files,
        facts | dict(zip(RESOURCES, used, strict=True), available=available),
        engine,
        timing,
    )


def _row_bytes(ports: Ports) -> int:
    """What a row takes of the busier direction of the link."""
    every, synced = ports.rows_per_output, ports.rows_per_output != 1
    answer = 0 if isinstance(every, str) else ports.output_words * ports.output_bits // 8 // every
    return max(1 + ports.input_words * ports.input_bits // 8, answer) + synced
