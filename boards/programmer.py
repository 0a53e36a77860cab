"""Loading a bitstream into a board, with openFPGALoader."""

import re
import shutil
from pathlib import Path

from bitpond.hdl.export.tools import ToolFailure, run
from bitpond.model import InputError, ToolError

from .catalog import Board

PROGRAMMER = "openFPGALoader"
INSTALL_HINT = "install your system's `openfpgaloader` package (on macOS, from Homebrew)"
JUMPER_HINT = "if its jumpers are set for flash, use --persistent, and else set them for SRAM"
USB_HINT = (
    "check that the board is plugged in and, on Linux, that openFPGALoader's udev rules "
    "(99-openfpgaloader.rules) are in /etc/udev/rules.d and you are in the `plugdev` group"
)


def program(board: Board, bitstream: Path, *, persistent: bool = False) -> str:
    """Load SRAM where the board can, unless `persistent`; else flash. Returns which it was."""
    if not board.programmer:
        raise InputError(f"bitpond knows no programmer for {board.name}: load {bitstream} yourself")
    if not shutil.which(PROGRAMMER):
        raise ToolError(f"{PROGRAMMER} is not on the PATH: {INSTALL_HINT}")
    options = board.to_flash if persistent or board.to_sram is None else board.to_sram
    command = [PROGRAMMER, "-b", board.programmer, *options, str(bitstream.resolve())]
    try:
        output = run(PROGRAMMER, command, bitstream.parent)
    except ToolFailure as failure:
        if re.search(r"ftdi|usb|cable|JTAG init", failure.output, re.IGNORECASE):
            raise ToolError(f"{failure}; {USB_HINT}") from None
        raise
    if re.search(r"\bFAIL\b", output):  # it exits with 0 when an iCE40 does not start
        raise ToolError(f"the {board.name} did not start from the bitstream: {JUMPER_HINT}")
    return "flash" if options is board.to_flash else "SRAM"
