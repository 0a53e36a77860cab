"""The options of `bitpond build --source`, and `bitpond listen`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .console import show, tell
from .options import Json, Port, grouped

if TYPE_CHECKING:
    from bitpond.flow.build import Sensor
    from bitpond.flow.manifest import Sensing

sensor = grouped("A sensor in place of the host")

Source = Annotated[str | None, sensor("i2s, pdm or spi-adc.", metavar="KIND")]
SampleRate = Annotated[
    float | None, sensor("Rows a second. Default: the training data's.", metavar="HZ")
]
Pmod = Annotated[int | None, sensor("The sensor's connector. Answers take the next. Default: 0.")]
Pins = Annotated[
    list[str] | None, sensor("Other pins, such as sck=45,alarm=pmod_2:1.", metavar="NAME=PIN,...")
]
Gain = Annotated[int | None, sensor("Multiply the samples by 2, 4, ... or 256.")]
Window = Annotated[
    int | None, sensor("Rows in each sequence that a classifier names.", metavar="ROWS")
]


def sensor_of(kind: str | None, pins: list[str] | None, **options: Any) -> "Sensor | None":
    """The sensor that some options ask for, if they do."""
    from bitpond.flow.build import Sensor
    from bitpond.model import InputError

    given = {name: value for name, value in options.items() if value is not None}
    if pins:
        pairs = [[part.strip() for part in pair.split("=")] for pair in ",".join(pins).split(",")]
        if {len(pair) for pair in pairs} != {2}:
            raise InputError("--pins takes NAME=PIN,NAME=PIN, such as sck=45,alarm=pmod_2:1")
        given["pins"] = {name.lower(): pin for name, pin in pairs}
    if kind is None and given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --source")
    return None if kind is None else Sensor(kind, **given)


def sensing_lines(sensing: "Sensing", baud: int, folder: Path) -> list[str]:
    """What to print of a build with no host."""
    source, every = sensing.source, sensing.answers_per_line
    leds = ", ".join(f"{name} on {number}" for number, name in sensing.leds.items())
    return [
        f"  sensor       {source.part} or the like, at {source.rate:,.6g} samples/s",
        "  pins         " + ", ".join(f"{name}={pin}" for name, pin in sensing.pins.items()),
        f"  LEDs         {leds or 'none'}",
        f"  UART         {baud:,} baud"
        + f", with time for about one answer in {every:,}" * (every > 1)
        + f": `bitpond listen {folder} PORT` reads it",
    ]


def listen(
    folder: Annotated[Path, Argument(metavar="DIR", help="What `build --source` wrote.")],
    port: Port,
    count: Annotated[
        int | None, Option(min=1, help="Stop after so many results, and not at Ctrl-C.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print, as CSV, the results of a board that is fed by a sensor."""
    from bitpond.flow.listen import Listener, troubles
    from bitpond.host.results import csv_lines

    listener, told, left = Listener(folder), set[str](), count or sys.maxsize
    results: dict[str, list[Any]] = {name: [] for name in listener.table([])}
    with suppress(KeyboardInterrupt):
        for number, lines in enumerate(listener.lines(port)):
            for trouble in troubles(lines[-1].status):
                if trouble not in told:
                    told.add(trouble)
                    tell("warning", trouble)
            columns = [column[:left] for column in listener.table(lines).values()]
            if as_json:
                for result, column in zip(results.values(), columns, strict=True):
                    result += column
            else:
                header = "" if number else csv_lines([[name] for name in results])
                print(header + csv_lines(columns), end="", flush=True)
            if not (left := left - len(columns[0])):
                break
    if as_json:
        show(as_json, results, "")
