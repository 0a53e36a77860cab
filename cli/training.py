"""`bitpond train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .console import progress, show
from .options import (
    Data,
    Depression,
    DesignFile,
    Horizon,
    Inputs,
    Json,
    Seed,
    SequenceColumn,
    StdpRate,
    StdpWindow,
    Target,
    TestFile,
    TestShare,
)

if TYPE_CHECKING:
    from bitpond.flow.scoring import Trained
    from bitpond.host.dataset import Dataset


def train(
    data: Data,
    output: DesignFile,
    target: Target = "",
    inputs: Inputs = "",
    horizon: Horizon = None,
    sequence: SequenceColumn = None,
    test: TestFile = None,
    test_share: TestShare = 0.2,
    seed: Seed = 0,
    kind: Annotated[str, Option(help="stochastic or fixed.")] = "stochastic",
    neurons: Annotated[int, Option(help="How many, delay neurons included.")] = 200,
    length: Annotated[int | None, Option(help="Stream length, 16 to 4096. Default: 256.")] = None,
    width: Annotated[int | None, Option(help="Fixed-point width, 6 to 16. Default: 16.")] = None,
    wiring: Annotated[
        str | None, Option(help="grown (a forecaster's default), random, ring, jumps or grid.")
    ] = None,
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
    experts: Annotated[
        int | None, Option(help="A mixture of 2, 4, 8 or 16 readouts, with a gate.")
    ] = None,
    slow_features: Annotated[
        int | None, Option(help="Read out only this many slowest features.")
    ] = None,
    stream_noise: Annotated[
        bool | None, Option("--stream-noise", help="Independent LFSRs that run on.")
    ] = None,
    intrinsic_plasticity: Annotated[
        bool | None,
        Option("--intrinsic-plasticity", help="Adapt random wiring's gains and biases."),
    ] = None,
    decorrelate: Annotated[
        bool | None, Option("--decorrelate", help="Adapt random wiring's weights.")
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
    options = dict(locals())
    with progress() as report:
        from bitpond.flow.train import SETTINGS, train
        from bitpond.model.files import check_file

        settings = {n: value for n, value in options.items() if n in SETTINGS and value is not None}
        settings |= {"kind": kind.lower(), "n_neurons": neurons, "random_state": seed}
        del settings["stdp"]
        if rule := stdp_rule(stdp, stdp_rate, stdp_window, depression):
            settings["stdp"] = rule
        check_file(output, inputs=[data, test])
        report(f"Reading {data}")
        dataset, tested = training_data(data, test, inputs, target, sequence)
        trained = train(
            dataset,
            test=tested,
            test_share=test_share,
            horizon=horizon,
            progress=report,
            **settings,
        )
        trained.design.save(output)
    show(as_json, *training_result(trained, output))


def training_data(
    data: Path, test: Path | None, inputs: str, target: str, sequence: str | None
) -> tuple["Dataset", "Dataset | None"]:
    """The data sets that some options name."""
    from bitpond.host.data import read_dataset

    columns = _names(inputs), _names(target), sequence
    return read_dataset(data, *columns), read_dataset(test, *columns) if test else None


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
        **trained.figures(),
        "spectral_radius": trained.spectral_radius,
    }
    job = (
        f"{', '.join(targets)}, {design.horizon} ahead"
        if forecasts
        else f"{len(design.labels)} classes"
    )
    source = ", ".join(inputs) if len(inputs) <= 8 else f"{len(inputs)} inputs"
    lines = [
        f"Wrote {path}: {job}, from {source}; fitted on {trained.train_size:,} {trained.unit}."
    ]
    if trained.spectral_radius is not None:
        lines.append(f"Spectral radius as quantised: {trained.spectral_radius:.3f}")
    return result, "\n".join(lines + score_lines(trained))


def score_lines(trained: "Trained") -> list[str]:
    """A design's score beside the baselines'."""
    if trained.score is None:
        return []
    lines = [f"Test {trained.measure_title} on {trained.test_size:,} {trained.unit}:"]
    lines += [f"  {title:<32}{score}" for title, score in trained.table().items()]
    if not trained.beats_baselines:
        lines.append("The reservoir does no better than a trivial method on this data.")
    return lines
