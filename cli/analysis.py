"""`bitpond report` and `bitpond tune`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .console import progress, show
from .options import (
    BoardName,
    Complex,
    Data,
    EngineName,
    Folder,
    Horizon,
    Inputs,
    Json,
    Lanes,
    Model,
    SamplesPerClock,
    Seed,
    Target,
    TestFile,
    TestShare,
)
from .reading import Reading, reads_data
from .training import score_lines, with_account

if TYPE_CHECKING:
    from bitpond.flow.tune.trials import Trial


@reads_data
def report(
    model: Model,
    data: Data,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE.html", help="The page to write.")
    ],
    test: TestFile = None,
    *,
    reading: Reading,
    board: BoardName = "icebreaker",
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    build: Annotated[
        Path | None, Option(metavar="DIR", help="Show this build's cost in place of an estimate.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page: scores, diagnostics of the reservoir, hardware cost and advice."""
    with progress() as tell:
        from bitpond.flow.report import report
        from bitpond.host.data import read_inputs
        from bitpond.model import Design
        from bitpond.model.base.files import check_file

        from .datasets import with_test

        check_file(output, inputs=[model, data, test])
        design = Design.load(model)

        def read(path: Path) -> Any:
            return read_inputs(path, design, with_targets=True, **reading)

        dataset, tested = with_test(read(data), test, read)
        made = report(
            design,
            dataset,
            output,
            test=tested,
            board=board,
            engine=engine,
            lanes=lanes,
            samples_per_clock=samples_per_clock,
            build=build,
            progress=tell,
        )
    result = {"report": output, **(made.trained.figures() if made.trained else {})}
    result |= {
        "diagnostics": made.diagnosis.figures(),
        "cost": asdict(made.cost),
        "advice": made.advice,
    }
    show(as_json, result, "\n".join([f"Wrote {output}.", *(f"- {line}" for line in made.advice)]))


@reads_data
def tune(
    data: Data,
    output: Folder = Path("build/tune"),
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=A,B|LOW:HIGH",
            help="One of train's settings and its values; may be repeated. Default: spectral "
            "radius against stream length, or with --trials, kind, neurons, length and fan-in.",
        ),
    ] = None,
    trials: Annotated[
        int | None, Option(help="Optimise with Optuna, in place of sweeping a grid.")
    ] = None,
    board: BoardName = "icebreaker",
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    rate: Annotated[float, Option(min=0, help="The samples/s that the winner must reach.")] = 0,
    target: Target = "",
    inputs: Inputs = "",
    horizon: Horizon = None,
    *,
    reading: Reading,
    pairs: Complex = None,
    test: TestFile = None,
    test_share: TestShare = 0.2,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(help="Processes. Default: one for each core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the trials on this Dask cluster.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Search for the best design that fits a board. Run it again to resume."""
    with progress() as tell:
        from bitpond.flow.tune import tune
        from bitpond.flow.tune.space import parse_space

        from .datasets import training_data

        dataset, tested = training_data(data, test, inputs, target, pairs, reading, tell)
        tuned = tune(
            dataset,
            output,
            parse_space(vary or []),
            trials=trials,
            board=board,
            engine=engine or "serial",
            lanes=lanes,
            samples_per_clock=samples_per_clock,
            rate=rate,
            test=tested,
            test_share=test_share,
            horizon=horizon,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=tell,
        )
    result = {"model": tuned.files[0], "best": asdict(tuned.best), "resumed": tuned.resumed}
    result |= {name: list(map(asdict, getattr(tuned, name))) for name in ("front", "trials")}
    failed = [trial.problem for trial in tuned.trials if trial.problem]
    lines = [f"{len(tuned.trials)} trials. The front, with estimated costs; * is the choice:"]
    lines.append(f"  {'validation error':>16}{'cells':>8}{'samples/s':>12}  settings")
    shown = tuned.front if tuned.best in tuned.front else [*tuned.front, tuned.best]
    lines += [_trial_line(trial, trial == tuned.best) for trial in shown]
    lines += [f"{len(failed)} failed, the first because {problem}." for problem in failed[:1]]
    lines += [f"Wrote {', '.join(map(str, tuned.files))}.", *score_lines(tuned.trained)]
    show(as_json, *with_account(dataset, result | tuned.trained.figures(), "\n".join(lines)))


def _trial_line(trial: "Trial", chosen: bool) -> str:
    assert trial.cost
    values = {n: f"{v:.3g}" if isinstance(v, float) else v for n, v in trial.settings.items()}
    return (
        f"{' *'[chosen]} {trial.error:>16.3g}{trial.cost.logic_cells:>8,}"
        f"{trial.cost.samples_per_second:>12,}  "
        + " ".join(f"{name}={value}" for name, value in values.items())
        + " (does not fit)" * (not trial.cost.fits)
    )
