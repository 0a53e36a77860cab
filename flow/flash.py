"""Flashing a build, and testing the board against the model."""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bitpond.boards.catalog import find_board
from bitpond.boards.families.family import TOP
from bitpond.boards.programmer import bridge_ports, program
from bitpond.host.driver import BoardDriver, connect
from bitpond.model import Design, InputError, LinkError
from bitpond.model.core.lines import Line, Status
from bitpond.sim.equivalence import Comparison
from bitpond.sim.vectors import LONG_CORNERS

from .listen import Listener, troubles
from .manifest import DESIGN_FILE, MANIFEST_FILE, Manifest
from .progress import Progress, silent
from .verify.verification import exercise

SELF_TEST_SAMPLES = 100
PORT_PATIENCE = 10.0
"""Seconds for which a port may be gone after the programmer has had the USB device."""
LONGEST_LISTEN = 15.0
"""A board whose answers are more seconds apart than this is not waited for."""


@dataclass(frozen=True)
class Flashed:
    """Which `memory` was written and, unless it was skipped, where the self-test passed."""

    board: str
    memory: str
    port: str | None = None
    samples: int = 0
    burst: tuple[int, int] | None = None


def flash(
    folder: Path | str,
    *,
    persistent: bool = False,
    port: str | None = None,
    self_test: bool = True,
    patience: float = PORT_PATIENCE,
    progress: Progress = silent,
) -> Flashed:
    """Program the board, find its port, check the design that it holds, and run test vectors.

    A build with a sensor always goes in the flash, to run from power-up. It takes no vectors, so
    its test is that it tells of its answers, and that it hears the sensor.
    """
    folder = Path(folder)
    manifest = Manifest.load(folder)
    board, core = find_board(manifest.board), Design.load(folder / DESIGN_FILE).core
    bitstream = folder / (manifest.bitstream or f"{TOP}.bit")
    if manifest.project and not (bitstream.exists() and _newer(bitstream, folder / MANIFEST_FILE)):
        raise InputError(
            f"{folder} is a project with no new bitstream: run `sh {manifest.project}` there"
        )
    progress(f"Programming the {board.name}")
    listener = Listener(folder) if manifest.sensing else None
    memory = program(board, bitstream, persistent=persistent or bool(listener), port=port)
    if not self_test or (listener and listener.patience > LONGEST_LISTEN):
        return Flashed(board.name, memory)

    progress(f"Wrote the {memory}. Looking for the board's serial port")
    deadline = time.monotonic() + patience
    while True:
        failures = []
        for name in [port] if port else [found.device for found in bridge_ports(board)]:
            try:
                reached = (
                    listener.first(name) if listener else connect(core, name, baud=manifest.baud)
                )
            except LinkError as failure:
                failures.append(failure)
                continue
            if isinstance(reached, Line):
                if faults := troubles(reached.status & ~Status.SATURATED):
                    raise LinkError(
                        f"the {memory} was written and the design runs, but {faults[0]}"
                    )
                return Flashed(board.name, memory, name)
            progress("Running the self-test")
            passed = _self_test(reached)
            return Flashed(board.name, memory, name, passed.samples, passed.burst)
        if time.monotonic() > deadline:
            cause = (
                failures[0]
                if failures
                else "no port with its USB ID appeared; name one with --port"
            )
            raise LinkError(f"the {memory} was written, but the board was not found: {cause}")
        time.sleep(0.25)


def _newer(file: Path, other: Path) -> bool:
    return file.stat().st_mtime >= other.stat().st_mtime


def _self_test(driver: BoardDriver) -> Comparison:
    with closing(driver):
        result, _ = exercise(driver.core, driver, SELF_TEST_SAMPLES, LONG_CORNERS)
    if result.first:
        raise LinkError(f"the board failed its self-test at {result.first}")
    return result
