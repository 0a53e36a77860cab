"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def grouped(title: str) -> Callable[..., Any]:
    """Makes options that `--help` lists under a title, after those that most users need."""
    return lambda text, *names, **more: Option(*names, help=text, rich_help_panel=title, **more)


plasticity = grouped("Learning on the chip")
columns = grouped("Signals and scoring")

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
EngineName = Annotated[
    str | None,
    Option(
        "--engine",
        metavar="serial|parallel",
        help="One datapath for all neurons, or logic for each. Default: what it was trained for.",
    ),
]
SamplesPerClock = Annotated[
    int, Option(metavar="P", help="Rows in each transfer, for a parallel design without loops.")
]
Baud = Annotated[
    int | None, Option(min=1, help="The serial link's rate, if not the board's usual one.")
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
StdpRate = Annotated[float | None, plasticity("The chance that adjacent spikes move a weight.")]
StdpWindow = Annotated[int | None, plasticity("How many steps apart two spikes may pair.")]
Depression = Annotated[float | None, plasticity("STDP's depression over its potentiation.")]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="A table (text, .xlsx, .parquet), arrays (.npy, .npz, .mat), a .wav or .ts file, "
        "or a folder of recordings, images or tables.",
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
    int | None,
    Option(help="Rows ahead, or behind if negative. Default: 1 if a target is an input, else 0."),
]
TestFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Score on this file or folder, or on DATA's files like `*_0.wav`."),
]
TestShare = Annotated[float, columns("Without --test, keep back this share to score on.")]
Complex = Annotated[
    str | None,
    columns(
        "The parts of complex signals, or none. Default: columns named like I and Q.",
        "--complex",
        metavar="I:Q,...",
    ),
]
Seed = Annotated[int, Option(help="The same seed gives the same design.")]
