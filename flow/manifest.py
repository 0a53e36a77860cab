"""The record that travels with a bitstream."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Self

from bitpond.model import InputError
from bitpond.model.base.spec import Later, Spec
from bitpond.model.stages.sources.spec import AnySource

MANIFEST_FILE = "manifest.json"
DESIGN_FILE = "bitpond_design.json"


class Sensing(Spec):
    """What feeds a build with no host. Its UART has time for one in `answers_per_line`."""

    source: AnySource
    pins: dict[str, str]
    leds: dict[int, str]
    answers_per_second: float
    answers_per_line: int


class Manifest(Spec):
    """What a build holds and what it achieved after place and route.

    `recipe` is a digest of all that went into it. The link's rate is the wire's limit. Where
    the build is a `project`, named by its script, the resources are an `estimate`, and the clock is
    what the vendor's tools are asked for.
    """

    board: str
    bitstream: str | None = None
    project: str | None = None
    estimate: bool = False
    sha256: str
    design_id: str
    recipe: str
    tools: dict[str, str]
    logic_cells: int
    block_rams: int
    dsps: int
    available: dict[str, int]
    engine: str = "serial"
    lanes: int
    samples_per_clock: int = 1
    clock_mhz: float
    fmax_mhz: float | None = None
    cycles_per_sample: int | float
    latency_cycles: int | None = None
    samples_per_second: int
    baud: int
    link_samples_per_second: int
    sensing: Later[Sensing | None] = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The manifest of a build that is whole."""
        try:
            manifest = cls(**json.loads((folder / MANIFEST_FILE).read_bytes()))
            main = folder / (manifest.bitstream or manifest.project or "")
            whole = digest(main.read_bytes()) == manifest.sha256
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"{folder} holds no bitstream: make one with `bitpond build`"
            ) from None
        if not whole or not (folder / DESIGN_FILE).is_file():
            raise InputError(
                f"the build in {folder} has been changed since it was made: build again"
            )
        return manifest

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """The same, or None."""
        with suppress(InputError):
            return cls.load(folder)
        return None


def digest(content: bytes) -> str:
    """SHA-256, as text."""
    return hashlib.sha256(content).hexdigest()
