"""From a core to a bitstream: synthesis, place and route, and a report of what they gave."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bitpond.hdl.export.tools import ToolFailure, packaged, yosys, yowasp
from bitpond.model import Engine, ToolError

from .catalog import Board
from .families.family import RESOURCES, TOP, Family
from .top import LINK_FILE, Timing, Top, link_verilog

PLACER_LOG = "nextpnr.log"
ADVICE = {
    "logic_cells": "use fewer --lanes, a smaller fan-in or shorter streams, or a larger board",
    "block_rams": "train with fewer neurons, targets, classes or segments, or use a larger board",
    "dsps": "train with a smaller fan-in or as --kind stochastic, or use a larger board",
}


@dataclass(frozen=True)
class Placement:
    """What a design takes, and how fast it could run, after place and route."""

    used: dict[str, int]
    available: dict[str, int]
    fmax_mhz: float


class DoesNotFit(ToolError):
    """The chip has too few of a `resource`."""

    def __init__(
        self, board: Board, resource: str, needed: str, available: int, advice: str | None = None
    ) -> None:
        what = resource.replace("_", " ").replace("rams", "RAMs").replace("dsps", "DSP blocks")
        super().__init__(
            f"the design needs {needed} {what} and the {board.name} has {available:,}: "
            + (advice or ADVICE.get(resource, "use a smaller design or a larger board"))
        )
        self.resource = resource


def place(
    engine: Engine[Any],
    board: Board,
    timing: Timing,
    seed: int,
    folder: Path,
    stage: Callable[[str], None],
) -> Placement:
    """Synthesise, place and route in a folder. A missed clock shows in the result."""
    family = board.family()
    stage(f"Synthesising for {timing.mhz:g} MHz")
    family.platform.prepare(Top(board, family, timing.mhz), TOP, emit_src=False).extract(folder)
    (folder / LINK_FILE).write_bytes(link_verilog(engine, board, timing).encode())
    reading = f"read_verilog {LINK_FILE}; read_rtlil {TOP}.il"
    yosys(f"{reading}; {family.synthesis()}; write_json {TOP}.json", folder)

    stage(f"Placing and routing for {timing.mhz:g} MHz")
    arguments = ["--json", f"{TOP}.json", "--freq", str(timing.mhz), "--timing-allow-fail"]
    arguments += [
        "--report",
        "report.json",
        "--log",
        PLACER_LOG,
        "--seed",
        str(seed),
        *family.placement(),
    ]
    try:
        yowasp(str(family.placer), arguments, folder)
    except ToolFailure as failure:
        raise shortage(board, family, failure.output) or failure from None
    return read_report(family, (folder / "report.json").read_text(), timing.mhz)


def pack(board: Board, folder: Path) -> Path:
    """Make the bitstream of what `place` left in a folder."""
    family = board.family()
    packaged(family.packer, family.packing(), folder)
    return folder / (TOP + family.suffix)


def read_report(family: Family, text: str, mhz: float) -> Placement:
    """The figures in nextpnr's JSON report."""
    report = json.loads(text)
    # Clock names change between versions, but there is only one clock.
    clock = min(report["fmax"].values(), key=lambda clock: float(clock["achieved"]))
    if abs(clock["constraint"] / mhz - 1) > 0.01:
        raise ToolError(f"nextpnr timed {clock['constraint']:g} MHz, not the real {mhz:g} MHz")
    used, available = (
        {
            ours: report["utilization"].get(theirs, {}).get(key, 0)
            for ours, theirs in zip(RESOURCES, family.resources, strict=True)
        }
        for key in ("used", "available")
    )
    return Placement(used, available, round(clock["achieved"], 2))


def shortage(board: Board, family: Family, log: str) -> DoesNotFit | None:
    """What nextpnr's log shows the chip to lack, if anything."""
    names = dict(zip(family.resources, RESOURCES, strict=True))
    over = [
        DoesNotFit(board, names.get(name, name), f"{int(needed):,}", int(available))
        for name, needed, available in re.findall(r"(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", log)
        if int(needed) > int(available)
    ]
    return min(over, key=lambda error: error.resource == "logic_cells", default=None)
