"""Following a board that runs with no host."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from bitpond.host.link.listener import lines_from
from bitpond.host.link.port import Port
from bitpond.model import Design, InputError
from bitpond.model.core.lines import Line, LineFormat, Status

from .manifest import DESIGN_FILE, Manifest, Sensing

WAKING_SECONDS = 3.0
"""More than a board takes to start, its sensor to settle, and its next line to be due."""


class Listener:
    """Turns the lines of the build in a folder into the user's units."""

    def __init__(self, folder: Path | str) -> None:
        manifest = Manifest.load(Path(folder))
        if not manifest.sensing:
            raise InputError(f"{folder} was built without --source: use `predict --on PORT`")
        self.design, self.baud = Design.load(Path(folder, DESIGN_FILE)), manifest.baud
        self.sensing: Sensing = manifest.sensing
        self.form = LineFormat.of(self.design.core)

    @property
    def patience(self) -> float:
        """How long a working board may send nothing, in seconds."""
        return WAKING_SECONDS + 1 / self.sensing.answers_per_second

    def lines(self, port: str) -> Generator[list[Line], None, None]:
        """All that comes, until the board falls silent."""
        with closing(Port(port)) as wire:
            wire.set_baud(self.baud)
            yield from lines_from(wire, self.form, self.patience)

    def first(self, port: str) -> Line:
        """The next line."""
        with closing(self.lines(port)) as lines:
            return next(lines)[-1]

    def table(self, lines: list[Line]) -> dict[str, list[Any]]:
        """The `results` in some lines."""
        return results(self.design, self.sensing.answers_per_second, lines)


def results(design: Design, answers_per_second: float, lines: list[Line]) -> dict[str, list[Any]]:
    """Columns in the user's units. `time` is in seconds from the first row to an answer's last."""
    form, period = LineFormat.of(design.core), 1 / answers_per_second
    lines = [line for line in lines if not form.words or line.words[-1] < form.classes - 1]
    words = np.array([line.words for line in lines], int).reshape(-1, len(form.digits))
    times = (np.array([line.number for line in lines]) + 1) * period
    columns: dict[str, Any] = {"time": times.round(6)}
    if form.words:
        columns["start"] = (times - (words[:, 0] + 1) * period).round(6)
        columns["end"] = (times - words[:, 1] * period).round(6)
    if form.classes:
        columns["label"] = np.array(design.labels)[words[:, -1]]
    for channel, values in zip(design.outputs, words.T, strict=False):
        columns[channel.name] = channel.offset + channel.step * values
    if form.alarm:
        columns["alarm"] = np.array([int(Status.ALARM in line.status) for line in lines])
    return {name: values.tolist() for name, values in columns.items()}


def troubles(status: Status) -> list[str]:
    """What a line's status says is wrong."""
    told = {
        Status.SILENT: "the sensor sends nothing: check its power and wiring",
        Status.OVERRUN: "samples have been lost, because the core fell behind: use more --lanes",
        Status.SATURATED: "an input has been outside the design's range",
    }
    return [text for flag, text in told.items() if flag in status]
