"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="MODEL", help="A design file.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Folder = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write into.")]
BoardName = Annotated[
    str,
    Option(
        "--board",
        metavar="NAME",
        help="One of `bitpond boards`, or an Amaranth platform as module:Class.",
    ),
]
Lanes = Annotated[
    int | None,
    Option(
        "--lanes",
        "--bits-per-clock",
        "--nodes-per-clock",
        help="Stream bits per clock, a power of two (default: up to 256); or a delay classifier's "
        "nodes per clock, a divisor of their number (default: 1). `build` takes the most that fit.",
    ),
]
Baud = Annotated[
    int | None, Option(min=1, help="The serial link's rate, if not the board's usual one.")
]
SequenceColumn = Annotated[
    str | None, Option("--sequence", metavar="COL", help="The column that tells sequences apart.")
]
RunOn = Annotated[str, Option(help="model, amaranth, rtl, cocotb, netlist, or a serial port.")]
CsvFile = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="The CSV file to write, or else print it."),
]
DesignFile = Annotated[
    Path, Option("-o", "--output", metavar="MODEL", help="The design file to write.")
]
Port = Annotated[str, Argument(metavar="PORT", help="The board's serial port.")]
StdpRate = Annotated[float | None, Option(help="The chance that adjacent spikes move a weight.")]
StdpWindow = Annotated[int | None, Option(help="How many steps apart two spikes may pair.")]
Depression = Annotated[float | None, Option(help="STDP's depression over its potentiation.")]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="A table, an .npy, .wav or .ts file, or a folder of recordings or images.",
    ),
]
Target = Annotated[
    str,
    Option(metavar="COL", help="The column(s) to predict, by name or number. Default: the inputs."),
]
Inputs = Annotated[
    str,
    Option(metavar="A,B", help="The columns to read. Default: all signals, but no time column."),
]
Horizon = Annotated[
    int | None, Option(help="Rows ahead. Default: 1 if a target is also an input, else 0.")
]
TestFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Score on this file or folder, or on DATA's files like `*_0.wav`."),
]
TestShare = Annotated[float, Option(help="Or else keep back this share to score on.")]
Seed = Annotated[int, Option(help="The same seed gives the same design.")]
