"""`bitpond predict` and `bitpond generate`."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .console import progress, show
from .options import Baud, CsvFile, Data, Json, Lanes, Model, RunOn, SequenceColumn

if TYPE_CHECKING:
    from bitpond.model import Backend, Design


def predict(
    model: Model,
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA",
            help="A data file; recordings, images or folders; or - for standard input.",
        ),
    ],
    on: RunOn = "model",
    output: CsvFile = None,
    sequence: SequenceColumn = None,
    lanes: Lanes = None,
    baud: Baud = None,
    freeze: Annotated[
        str, Option(metavar="WHAT", help="Switch learning off: synapses, readout or all.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Run a design on data: one CSV row for each input row, or for each classified sequence."""
    with progress() as report:
        from bitpond.flow.backends import open_backend
        from bitpond.host.data import read_several
        from bitpond.model import InputError

        design, frozen, live = _design(model, data, output), _frozen(freeze), data == [Path("-")]
        if live and (output or as_json):
            raise InputError(
                "results for standard input are printed as they come: drop -o and --json"
            )
        dataset = None if live else read_several(data, design, sequence, partial(report, "Reading"))
        backend = open_backend(design, on, lanes=lanes, baud=baud, progress=report)
        if dataset:
            with closing(backend):
                backend.on_progress = partial(report, "Running")  # type: ignore[method-assign]
                rows = design.predict(
                    dataset.inputs, backend, dataset.targets_ahead(design.horizon), frozen
                )
    if dataset:
        _emit(design, rows, dataset.files, output, as_json)
    else:
        with closing(backend):
            _stream(design, backend, frozen)


def generate(
    model: Model,
    data: Data,
    steps: Annotated[int, Option(help="How many rows to generate.")] = 100,
    on: RunOn = "model",
    output: CsvFile = None,
    lanes: Lanes = None,
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Continue a series by feeding a design's forecasts back to it."""
    with progress() as report:
        from bitpond.flow.backends import open_backend
        from bitpond.host.data import read_inputs

        design = _design(model, [data], output)
        signals = read_inputs(data, design).inputs
        with closing(open_backend(design, on, lanes=lanes, baud=baud, progress=report)) as backend:
            backend.on_progress = partial(report, "Running")  # type: ignore[method-assign]
            rows = design.generate(signals, steps, backend)
    _emit(design, rows, [], output, as_json)


def _design(model: Path, data: list[Path], output: Path | None) -> "Design":
    from bitpond.model import Design
    from bitpond.model.base.files import check_file

    if output:
        check_file(output, inputs=[model, *data])
    return Design.load(model)


def _frozen(what: str) -> int:
    from bitpond.model import Mark
    from bitpond.model.base.spec import check_choice

    marks = {"synapses": Mark.FREEZE_SYNAPSES, "readout": Mark.FREEZE_READOUT}
    marks["all"] = marks["synapses"] | marks["readout"]
    check_choice("--freeze", what.lower() or "all", marks)
    return marks.get(what.lower(), 0)


def _columns(design: "Design") -> list[str]:
    return [f"predicted_{channel.name}" for channel in design.outputs] or ["label"]


def _stream(design: "Design", backend: "Backend", frozen: int) -> None:
    from bitpond.flow.live import predict_live
    from bitpond.host.live import live_rows
    from bitpond.host.results import csv_lines

    print(csv_lines([_columns(design)]), end="", flush=True)
    source: Any = sys.stdin.buffer
    for rows in predict_live(design, live_rows(source, design), backend, frozen):
        print(csv_lines(rows), end="", flush=True)


def _emit(
    design: "Design", rows: Any, files: list[str], output: Path | None, as_json: bool
) -> None:
    from bitpond.host.results import to_csv
    from bitpond.model.base.files import write_file

    if output:
        write_file(output, to_csv(_columns(design), rows, files))
        show(
            as_json, {"output": output, "rows": len(rows)}, f"Wrote {len(rows):,} rows to {output}"
        )
    elif as_json:
        result = {"columns": _columns(design), "rows": len(rows), "predictions": rows.tolist()}
        show(True, result | ({"files": files} if files else {}), "")
    else:
        print(to_csv(_columns(design), rows, files), end="")
