"""The boards that bitpond knows by name."""

import pkgutil
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bitpond.model import InputError

if TYPE_CHECKING:
    from .family import Family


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
    to_sram: tuple[str, ...] | None = ()
    to_flash: tuple[str, ...] = ("-f",)

    def family(self) -> "Family":
        """The board's chip family, on a fresh platform: Amaranth uses each only once."""
        from .families import family_of  # Amaranth is slow to import

        try:
            platform = pkgutil.resolve_name(self.platform)()
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"cannot load the platform {self.platform}: {error}") from None
        return family_of(platform)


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
            )
            for size in (12, 25, 45, 85)
        ),
    ]
}


def find_board(name: str, baud: int | None = None) -> Board:
    """A board by its name in any letter case, perhaps with another baud rate."""
    if name.lower() not in BOARDS:
        raise InputError(f"unknown board {name!r}: choose from {', '.join(BOARDS)}")
    board = BOARDS[name.lower()]
    return replace(board, baud=baud or board.baud)
