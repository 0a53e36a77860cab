"""How slow steps tell their caller what they are doing."""

from pathlib import Path
from typing import Protocol


class Progress(Protocol):
    """Called with what is under way and, where that is known, how much of it is done, in 0..1."""

    def __call__(self, stage: str, share: float | None = None, /) -> None: ...


def silent(stage: str, share: float | None = None, /) -> None:
    """Shows nothing."""


def announce_yosys(progress: Progress) -> None:
    """Get Yosys's one-off compilation done under a message that explains the wait."""
    from bitpond.hdl.export.tools import is_prepared, yowasp  # Amaranth is slow to import

    if not is_prepared("yosys"):
        progress("Preparing Yosys, which takes a minute the first time")
        yowasp("yosys", ["-V"], Path.cwd())
