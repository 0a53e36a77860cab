"""`bitpond predict` and `bitpond generate`."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .console import progress, show, tell
from .options import Baud, CsvFile, Data, Json, Lanes, Model, RunOn
from .reading import Reading, reads_data

if TYPE_CHECKING:
    from bitpond.model import Backend, Design


@reads_data
def predict(
    model: Model,
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA",
            help="Data files or folders, or - for standard input.",
        ),
    ],
    on: RunOn = "model",
    output: CsvFile = None,
    *,
    reading: Reading,
    lanes: Lanes = None,
    baud: Baud = None,
    freeze: Annotated[
        str, Option(metavar="WHAT", help="Switch learning off: synapses, readout or all.")
    ] = "",
    scores: Annotated[
        bool, Option("--scores", help="Write each class's probability after the label.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a design on data: one CSV row for each of its rows, classified sequences or words."""
    with progress() as report:
        from bitpond.flow.backends import open_backend
        from bitpond.host.data import read_several
        from bitpond.host.results import in_file_order, with_chances, word_table
        from bitpond.model import InputError

        design, frozen, live = _design(model, data, output), _frozen(freeze), data == [Path("-")]
        if live and (output or as_json):
            raise InputError(
                "results for standard input are printed as they come: drop -o and --json"
            )
        if live and design.core.kind == "spotter":
            raise InputError("a design for words takes recordings, not lines on standard input")
        if scores and not (design.labels and design.core.kind != "spotter"):
            raise InputError("--scores needs a classifier or a labeller")
        reading["with_targets"] = bool(design.core.target_words)
        reader = partial(report, "Reading")
        dataset = None if live else read_several(data, design, reader, **reading)
        backend = open_backend(design, on, lanes=lanes, baud=baud, progress=report)
        if dataset:
            with closing(backend):
                backend.on_progress = partial(report, "Running")  # type: ignore[method-assign]
                if design.core.kind == "spotter":
                    results = word_table(design, dataset, design.words(dataset.inputs, backend))
                elif scores:
                    rows = with_chances(design, design.scores(dataset.inputs, backend))
                    results = in_file_order(dataset, rows, design.core.ports.per_sequence)
                else:
                    targets = dataset.targets_ahead(design.horizon)
                    rows = _real(design, design.predict(dataset.inputs, backend, targets, frozen))
                    results = in_file_order(dataset, rows, design.core.ports.per_sequence)
    if dataset:
        _emit(design, *results, output, as_json, scores)
    else:
        with closing(backend):
            _stream(design, backend, frozen, scores, **reading)


@reads_data
def generate(
    model: Model,
    data: Data,
    steps: Annotated[
        int | None,
        Option(help="How many rows. Default: as many as have inputs known ahead, or else 100."),
    ] = None,
    ahead: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The coming values of the inputs that are not forecast. Or else give them in "
            "DATA's last rows, with the forecast columns left empty.",
        ),
    ] = None,
    on: RunOn = "model",
    output: CsvFile = None,
    lanes: Lanes = None,
    baud: Baud = None,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Continue a series by feeding a design's forecasts back to it."""
    with progress() as report:
        from bitpond.flow.backends import open_backend
        from bitpond.flow.generate import read_plan

        design = _design(model, [data, *filter(None, [ahead])], output)
        plan = read_plan(design, data, ahead, steps, **reading)
        with closing(open_backend(design, on, lanes=lanes, baud=baud, progress=report)) as backend:
            backend.on_progress = partial(report, "Running")  # type: ignore[method-assign]
            rows = design.generate(plan.past, plan.steps, backend, plan.ahead)
    _emit(design, _real(design, rows), [], plan.keys, output, as_json)


def _design(model: Path, data: list[Path], output: Path | None) -> "Design":
    from bitpond.model import Design, InputError
    from bitpond.model.base.files import check_file, holds_design

    if output:
        check_file(output, inputs=[model, *data])
        if holds_design(output):
            raise InputError(f"{output} is a design: write the results elsewhere")
    return Design.load(model)


def _frozen(what: str) -> int:
    from bitpond.model import Mark
    from bitpond.model.base.spec import check_choice

    marks = {"synapses": Mark.FREEZE_SYNAPSES, "readout": Mark.FREEZE_READOUT}
    marks["all"] = marks["synapses"] | marks["readout"]
    check_choice("--freeze", what.lower() or "all", marks)
    return marks.get(what.lower(), 0)


def _columns(design: "Design", scores: bool) -> list[str]:
    if design.core.kind == "detector":
        return [channel.name for channel in design.outputs]
    chances = [f"{'p' if design.temperature else 'score'}_{label}" for label in design.labels]
    return [f"predicted_{c.name}" for c in design.outputs] or ["label", *chances * scores]


def _real(design: "Design", rows: Any) -> Any:
    """A complex signal is written as its I and Q columns, and an alarm as 0 or 1."""
    from bitpond.model.design import as_parts

    if design.core.kind == "detector":
        cells = rows.astype(object)
        cells[:, 1] = rows[:, 1].astype(int).tolist()
        return cells
    return as_parts(rows, design.outputs)


def _stream(
    design: "Design",
    backend: "Backend",
    frozen: int,
    scores: bool,
    with_targets: bool,
    **reading: Any,
) -> None:
    from bitpond.flow.live import predict_live
    from bitpond.host.reading.roles import roles_of
    from bitpond.host.reading.stream import Stream
    from bitpond.host.results import csv_lines
    from bitpond.host.tables.choices import Choices

    source: Any = sys.stdin.buffer
    stream = Stream(
        source,
        roles_of(design),
        Choices(**reading),
        with_targets=with_targets,
        per_sequence=design.core.ports.per_sequence,
    )
    print(csv_lines([[n] for n in _columns(design, scores) + stream.keys]), end="", flush=True)
    for rows, keys in predict_live(design, stream.batches(), backend, frozen, scores):
        columns = _real(design, rows).reshape(len(rows), -1).T.tolist()
        print(csv_lines([*columns, *zip(*keys, strict=True)]), end="", flush=True)
    if stream.missing:
        tell("warning", f"{stream.missing:,} value(s) were missing; such an input holds its last")


def _emit(
    design: "Design",
    rows: Any,
    files: list[str],
    keys: dict[str, list[Any]],
    output: Path | None,
    as_json: bool,
    scores: bool = False,
) -> None:
    from bitpond.host.results import to_csv
    from bitpond.model.base.files import write_file

    if output:
        write_file(output, to_csv(_columns(design, scores), rows, files, keys))
        show(
            as_json, {"output": output, "rows": len(rows)}, f"Wrote {len(rows):,} rows to {output}"
        )
    elif as_json:
        result = {
            "columns": _columns(design, scores),
            "rows": len(rows),
            "predictions": rows.tolist(),
        }
        show(True, result | {n: v for n, v in [("files", files), ("keys", keys)] if v}, "")
    else:
        print(to_csv(_columns(design, scores), rows, files, keys), end="")
