"""`bitpond train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .console import progress, show
from .options import Depression, DesignFile, Json, SequenceColumn, StdpRate, StdpWindow

if TYPE_CHECKING:
    from bitpond.flow.train import Trained


def train(
    data: Annotated[Path, Argument(metavar="DATA", help="A table, an .npy array or a .ts file.")],
    output: DesignFile,
    target: Annotated[
        str,
        Option(
            metavar="COL", help="The column(s) to predict, by name or number. Default: the inputs."
        ),
    ] = "",
    inputs: Annotated[
        str,
        Option(
            metavar="A,B", help="The columns to read. Default: all signals, but no time column."
        ),
    ] = "",
    horizon: Annotated[
        int | None, Option(help="Rows ahead. Default: 1 if a target is also an input, else 0.")
    ] = None,
    sequence: SequenceColumn = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Score on this file.")] = None,
    test_share: Annotated[float, Option(help="Or else keep back this share to score on.")] = 0.2,
    seed: Annotated[int, Option(help="The same seed gives the same design.")] = 0,
    kind: Annotated[str, Option(help="stochastic or fixed.")] = "stochastic",
    neurons: Annotated[int, Option(help="How many, delay neurons included.")] = 200,
    length: Annotated[int | None, Option(help="Stream length, 16 to 4096. Default: 256.")] = None,
    width: Annotated[int | None, Option(help="Fixed-point width, 6 to 16. Default: 16.")] = None,
    wiring: Annotated[str | None, Option(help="grown (the default) or random.")] = None,
    fan_in: Annotated[int | None, Option(help="Synapses per neuron. Default: 3.")] = None,
    embedding: Annotated[int | None, Option(help="Past samples held in delay neurons.")] = None,
    washout: Annotated[int | None, Option(help="First rows that are not fitted.")] = None,
    ridge: Annotated[float | None, Option(help="A fixed ridge penalty.")] = None,
    noise: Annotated[float | None, Option(help="Training noise, as a share of full scale.")] = None,
    spectral_radius: Annotated[float | None, Option(help="For random wiring.")] = None,
    input_scaling: Annotated[float | None, Option(help="For random wiring.")] = None,
    leak: Annotated[float | None, Option(help="For random wiring.")] = None,
    activation: Annotated[
        str | None, Option(help="For random wiring: tanh, sine, relu, ...")
    ] = None,
    segments: Annotated[
        int | None, Option(help="Parts of a sequence that a classifier pools.")
    ] = None,
    stdp: Annotated[bool, Option("--stdp", help="Plastic synapses, in random wiring.")] = False,
    stdp_rate: StdpRate = None,
    stdp_window: StdpWindow = None,
    depression: Depression = None,
    online: Annotated[
        bool | None, Option("--online", help="The readout learns on the chip.")
    ] = None,
    learning_rate: Annotated[
        float | None, Option(help="The share of each error that it removes.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a forecaster or a classifier, and score it beside trivial baselines."""
    settings = {
        name: value for name, value in locals().items() if name in _SETTINGS and value is not None
    }
    with progress() as report:
        from bitpond.flow.train import train
        from bitpond.host.data import read_dataset
        from bitpond.model.files import check_file

        if rule := stdp_rule(stdp, stdp_rate, stdp_window, depression):
            settings["stdp"] = rule
        check_file(output, inputs=[data, test])
        columns = _names(inputs), _names(target), sequence
        report(f"Reading {data}")
        dataset = read_dataset(data, *columns)
        trained = train(
            dataset,
            test=read_dataset(test, *columns) if test else None,
            test_share=test_share,
            horizon=horizon,
            progress=report,
            kind=kind.lower(),
            n_neurons=neurons,
            random_state=seed,
            **settings,
        )
        trained.design.save(output)
    show(as_json, *training_result(trained, output))


_SETTINGS = (
    *("length", "width", "wiring", "fan_in", "embedding", "washout", "ridge", "noise"),
    *(
        "spectral_radius",
        "input_scaling",
        "leak",
        "activation",
        "segments",
        "online",
        "learning_rate",
    ),
)


def stdp_rule(
    wanted: bool, rate: float | None, window: int | None, depression: float | None
) -> Any:
    """The rule that some options ask for, if they do."""
    from bitpond.model import Stdp

    options = {"rate": rate, "window": window, "depression": depression}
    given = {name: value for name, value in options.items() if value is not None}
    return Stdp(**given) if wanted or given else None


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def training_result(trained: "Trained", path: Path) -> tuple[dict[str, Any], str]:
    """What to print of a training run."""
    from bitpond.flow.train import BASELINE_TITLES

    design, forecasts = trained.design, trained.measure == "nmse"
    inputs, targets = ([c.name for c in side] for side in (design.inputs, design.outputs))
    result = {
        "model": path,
        "design_id": design.core.design_id(),
        "inputs": inputs,
        **(
            {"targets": targets, "horizon": design.horizon}
            if forecasts
            else {"labels": design.labels}
        ),
        "train_size": trained.train_size,
        "test_size": trained.test_size,
        f"test_{trained.measure}": trained.score,
        "baselines": trained.baselines,
        "spectral_radius": trained.spectral_radius,
    }
    unit, form = ("rows", ".3g") if forecasts else ("sequences", ".1%")
    job = (
        f"{', '.join(targets)}, {design.horizon} ahead"
        if forecasts
        else f"{len(design.labels)} classes"
    )
    source = ", ".join(inputs) if len(inputs) <= 8 else f"{len(inputs)} inputs"
    lines = [f"Wrote {path}: {job}, from {source}; fitted on {trained.train_size:,} {unit}."]
    if trained.spectral_radius is not None:
        lines.append(f"Spectral radius as quantised: {trained.spectral_radius:.3f}")
    if trained.score is not None:
        scores = {"this design": trained.score}
        scores |= {BASELINE_TITLES[name]: score for name, score in trained.baselines.items()}
        lines.append(f"Test {'NMSE' if forecasts else 'accuracy'} on {trained.test_size:,} {unit}:")
        lines += [f"  {title:<32}{score:{form}}" for title, score in scores.items()]
        if not trained.beats_baselines:
            lines.append("The reservoir does no better than a trivial method on this data.")
    return result, "\n".join(lines)
