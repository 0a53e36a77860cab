"""The boards that bitpond knows by name."""

import pkgutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bitpond.model import InputError
from bitpond.model.stages.sources.spec import Source

if TYPE_CHECKING:
    from .families.family import Family


@dataclass(frozen=True)
class Attached:
    """A sensor, the pin of each of its signals and of the answers', and the signal on each LED."""

    source: Source
    pins: dict[str, str]
    leds: dict[int, str]


@dataclass(frozen=True)
class Board:
    """An Amaranth platform, as `module:Class`, and what bitpond must know beyond it.

    `buffer_bytes` sizes each of the link's two buffers. `programmer` is the board's name in
    openFPGALoader, and `to_sram` and `to_flash` are its options for those, where the board has
    them.
    """

    name: str
    title: str
    platform: str
    baud: int = 115_200
    buffer_bytes: int = 1024
    buffer_ram: str = "auto"
    usb_id: tuple[int, int] = (0x0403, 0x6010)
    programmer: str | None = None
    to_sram: tuple[str, ...] | None = ("-m",)
    to_flash: tuple[str, ...] = ("-f",)
    jtag: bool = True
    """Whether it is programmed through JTAG, and not SPI."""
    start_hint: str = "plug it in again, straight into the computer, and flash once more"
    """What to try if the chip does not start from its bitstream."""
    pulled_up: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Undriven pins that need their platform's pull-up, by resource and subsignals."""
    more_leds: str | None = None
    """The platform's list of resources for a part of the board that has more LEDs."""
    attached: Attached | None = None
    """With a sensor, the core runs by itself, and the UART only tells of its answers."""

    def family(self) -> "Family":
        """The board's chip family, on a fresh platform: Amaranth uses each only once."""
        from .families import family_of  # Amaranth is slow to import

        try:
            platform = _resolved(self.platform)()
        except Exception as error:  # a user's module may fail in any way
            raise InputError(f"cannot load the platform {self.platform}: {error}") from None
        return family_of(platform)


def _resolved(name: str) -> Any:
    """The class that `module:Class` names, in the installed packages or the current folder."""
    sys.path.append(folder := str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name.replace(".py:", ":"))
    finally:
        sys.path.remove(folder)


BOARDS = {
    board.name: board
    for board in [
        Board(
            "icebreaker",
            "iCEBreaker (iCE40 UP5K)",
            "amaranth_boards.icebreaker:ICEBreakerPlatform",
            baud=3_000_000,
            buffer_bytes=16384,
            buffer_ram="huge",
            programmer="ice40_generic",
            to_sram=None,
            jtag=False,
            more_leds="break_off_pmod",
        ),
        *(
            Board(
                f"ulx3s-{size}f",
                f"ULX3S (ECP5 {size}F)",
                f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform",
                baud=3_000_000,
                buffer_bytes=16384,
                usb_id=(0x0403, 0x6015),
                programmer="ulx3s",
                # With GPIO0 low, the ESP32 may restart the board. It is on L2 (`gpio0`) up to
                # version 3.0 and on F1 (`en`) from 3.1.6. The other pin is the ESP32's too, so
                # neither is driven.
                pulled_up=(("esp32", ("gpio0", "en")),),
            )
            for size in (12, 25, 45, 85)
        ),
        Board(
            "hx8k",
            "iCE40-HX8K breakout",
            "amaranth_boards.ice40_hx8k_b_evn:ICE40HX8KBEVNPlatform",
            baud=1_000_000,
            buffer_bytes=4096,
            programmer="ice40_generic",
            jtag=False,
            start_hint="if its jumpers are set for flash, use --persistent; else set them for SRAM",
        ),
        Board(
            "tang-nano-9k",
            "Tang Nano 9K (Gowin GW1NR-9)",
            "amaranth_boards.tang_nano_9k:TangNano9kPlatform",
            programmer="tangnano9k",
        ),
        *(
            Board(
                name,
                f"Arty A7-{size}T, as a Vivado project",
                f"amaranth_boards.arty_a7:ArtyA7_{size}Platform",
                baud=1_000_000,
                buffer_bytes=8192,
                programmer=f"arty_a7_{size}t",
            )
            for name, size in [("arty-a7", 35), ("arty-a7-100t", 100)]
        ),
    ]
}


def find_board(name: str, baud: int | None = None) -> Board:
    """A board by its name in any letter case, or by `module:Class`."""
    if ":" in name:
        known = (board for board in BOARDS.values() if board.platform == name)
        board = next(known, Board(name, name, name))
    elif (key := name.lower().replace("_", "-")) in BOARDS:
        board = BOARDS[key]
    else:
        raise InputError(
            f"unknown board {name!r}: choose from {', '.join(BOARDS)}, or module:Class"
        )
    return replace(board, baud=baud or board.baud)
