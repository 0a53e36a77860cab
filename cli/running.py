"""`bitpond predict` and `bitpond generate`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .console import progress, show
from .options import Baud, CsvFile, Data, Json, Lanes, Model, RunOn, SequenceColumn


def predict(
    model: Model,
    data: Annotated[
        list[Path], Argument(metavar="DATA", help="A data file, or recordings, images or folders.")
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
    _run(model, data, on, output, sequence, lanes, baud, as_json, freeze=freeze)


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
    _run(model, [data], on, output, None, lanes, baud, as_json, steps=steps)


def _run(
    model: Path,
    data: list[Path],
    on: str,
    output: Path | None,
    sequence: str | None,
    lanes: int | None,
    baud: int | None,
    as_json: bool,
    *,
    steps: int | None = None,
    freeze: str = "",
) -> None:
    with progress() as report:
        from bitpond.flow.backends import open_backend
        from bitpond.host.data import read_inputs, to_csv, with_files
        from bitpond.host.folders import read_files
        from bitpond.model import Design, InputError, Mark
        from bitpond.model.files import check_file, write_file
        from bitpond.model.spec import check_choice

        if output:
            check_file(output, inputs=[model, *data])
        design = Design.load(model)
        frozen = {"synapses": Mark.FREEZE_SYNAPSES, "readout": Mark.FREEZE_READOUT}
        frozen["all"] = frozen["synapses"] | frozen["readout"]
        check_choice("--freeze", freeze or "all", frozen)
        if len(data) > 1 and not design.front_end:
            raise InputError("this design takes one data file at a time")
        dataset = (
            read_files(data, design.front_end, progress=partial(report, "Reading"))
            if len(data) > 1
            else read_inputs(data[0], design, sequence, with_targets=bool(design.core.target_words))
        )
        signals, targets = dataset.inputs, dataset.targets_ahead(design.horizon)
        with closing(open_backend(design, on, lanes=lanes, baud=baud, progress=report)) as backend:
            backend.on_progress = partial(report, "Running")  # type: ignore[method-assign]
            if steps is None:
                rows = design.predict(signals, backend, targets, frozen.get(freeze, 0))
            else:
                rows = design.generate(signals, steps, backend)
        names = [f"predicted_{channel.name}" for channel in design.outputs] or ["label"]
        table = with_files(names, rows, dataset.files)
        if output:
            write_file(output, to_csv(*table))
    if output:
        show(
            as_json, {"output": output, "rows": len(rows)}, f"Wrote {len(rows):,} rows to {output}"
        )
    elif as_json:
        result = {"columns": names, "rows": len(rows), "predictions": rows.tolist()}
        show(True, result | ({"files": dataset.files} if dataset.files else {}), "")
    else:
        print(to_csv(*table), end="")
