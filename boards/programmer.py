"""Loading a bitstream into a board, with openFPGALoader."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from serial.tools import list_ports

from bitpond.hdl.export.tools import ToolFailure, run
from bitpond.model import InputError, ToolError

from .catalog import Board

PROGRAMMER = "openFPGALoader"
INSTALL_HINT = "install your system's `openfpgaloader` package (on macOS, from Homebrew)"
LINUX_HINT = (
    "put openFPGALoader's udev rules (99-openfpgaloader.rules) in /etc/udev/rules.d, "
    "join the `plugdev` group, and plug the board in again"
)
WINDOWS_HINT = (
    "use Zadig to give the board's first USB interface the WinUSB driver, and leave a second one, "
    "which is its serial port, alone"
)
SILENT_FAILURE = re.compile(r"^.*(\bfail\s*$|\baborting\b)", re.IGNORECASE | re.MULTILINE)
"""What it prints before exiting with 0 when a chip does not start. The letter case varies."""


def program(
    board: Board, bitstream: Path, *, persistent: bool = False, port: str | None = None
) -> str:
    """Load SRAM where the board can, unless `persistent`; else flash. Returns which it was.

    Of several boards, it writes the one whose serial port is `port`.
    """
    if not board.programmer:
        raise InputError(f"bitpond knows no programmer for {board.name}: load {bitstream} yourself")
    if not shutil.which(PROGRAMMER):
        raise ToolError(f"{PROGRAMMER} is not on the PATH: {INSTALL_HINT}")
    options = board.to_flash if persistent or board.to_sram is None else board.to_sram
    command = [PROGRAMMER, "-b", board.programmer, *_selection(board, port), *options]
    try:
        output = run(PROGRAMMER, [*command, str(bitstream.resolve())], bitstream.parent)
    except ToolFailure as failure:
        if re.search(r"ftdi|usb|cable|JTAG init", failure.output, re.IGNORECASE):
            access = {"linux": LINUX_HINT, "win32": WINDOWS_HINT}.get(sys.platform, "try again")
            raise ToolError(f"{failure}; check that the board is plugged in, or {access}") from None
        raise
    if failed := SILENT_FAILURE.search(output):
        raise ToolError(
            f"the {board.name} did not start from the bitstream ({PROGRAMMER} says "
            f"{failed[0].strip()!r}): {board.start_hint}"
        )
    return "flash" if options is board.to_flash else "SRAM"


def bridge_ports(board: Board) -> list[Any]:
    """pyserial's account of the ports of this board's kind of USB bridge, the last first."""
    found = (port for port in list_ports.comports() if (port.vid, port.pid) == board.usb_id)
    return sorted(found, key=lambda port: port.device, reverse=True)


def _selection(board: Board, name: str | None) -> list[str]:
    """The options that pick a port's bridge. Without any, the first that is found gets written."""
    ports = bridge_ports(board)
    bridges = {_bridge(port): port for port in ports[::-1]}
    if len(bridges) < 2:
        return []
    several = f"{len(bridges)} attached devices could be the {board.name}"
    chosen = next((port for port in ports if name and _same_port(port.device, name)), None)
    if not chosen:
        names = ", ".join(port.device for port in bridges.values())
        raise InputError(f"{several}: pick one of {names} with --port")
    if folder := getattr(chosen, "usb_device_path", None):  # Linux has it
        bus, device = (int(Path(folder, file).read_bytes()) for file in ("busnum", "devnum"))
        return ["--busdev-num", f"{bus}:{device}"]
    # Over SPI, openFPGALoader ignores a serial number.
    number = _serial_number(chosen)
    if board.jtag and number and [*map(_serial_number, bridges.values())].count(number) == 1:
        return ["--ftdi-serial", number]
    raise InputError(f"{several}, and {PROGRAMMER} cannot tell them apart: unplug the others")


def _bridge(port: Any) -> str:
    """The same for both ports of a dual bridge."""
    return port.location.partition(":")[0] if port.location else _serial_number(port)


def _serial_number(port: Any) -> str:
    """FTDI's Windows driver, which gives no location, adds a letter for the channel."""
    number = port.serial_number or ""
    return number[:-1] if sys.platform == "win32" and not port.location else number


def _same_port(one: str, other: str) -> bool:
    return os.path.normcase(Path(one).resolve()) == os.path.normcase(Path(other).resolve())
