"""How slow steps tell their caller what they are doing."""

from typing import Protocol


class Progress(Protocol):
    """Called with what is under way and, where that is known, how much of it is done, in 0..1."""

    def __call__(self, stage: str, share: float | None = None, /) -> None: ...


def silent(stage: str, share: float | None = None, /) -> None:
    """Shows nothing."""
