"""`bitpond train`."""

import textwrap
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
    from bitpond.flow.train.scoring import Trained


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
    kind: Annotated[str, Option(help="stochastic, fixed or delay.")] = "stochastic",
    neurons: Annotated[int, Option(help="How many, delay neurons included.")] = 200,
    length: Annotated[int | None, Option(help="Stream length, 16 to 4096. Default: 256.")] = None,
    width: Annotated[
        int | None, Option(help="Bits of fixed point (6 to 16) or of a delay loop (5 to 12).")
    ] = None,
    wiring: Annotated[
        str | None, Option(help="grown (a forecaster's default), random, ring, jumps or grid.")
    ] = None,
    fan_in: Annotated[int | None, Option(help="Synapses per neuron. Default: 3.")] = None,
    embedding: Annotated[int | None, Option(help="Past samples held in delay neurons.")] = None,
    washout: Annotated[int | None, Option(help="First rows that are not fitted.")] = None,
    ridge: Annotated[float | None, Option(help="A fixed ridge penalty.")] = None,
    noise: Annotated[float | None, Option(help="Training noise, as a share of full scale.")] = None,
    spectral_radius: Annotated[float | None, Option(help="For random wiring.")] = None,
    input_scaling: Annotated[float | None, Option(help="For random wiring or a mask.")] = None,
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
    bias_scaling: Annotated[float | None, Option(help="For random wiring or a mask.")] = None,
    beta: Annotated[float | None, Option(help="A delay loop's gain.")] = None,
    phi0: Annotated[float | None, Option(help="Its operating point, in radians.")] = None,
    tau: Annotated[float | None, Option(help="Its low-pass time, in node spacings.")] = None,
    theta: Annotated[float | None, Option(help="Its high-pass time.")] = None,
    delay_frames: Annotated[int | None, Option(help="The frames that its delay holds.")] = None,
    mismatch: Annotated[int | None, Option(help="Nodes by which the delay is longer.")] = None,
    difference: Annotated[int | None, Option(help="dT, in nodes; 0 for a plain cos^2.")] = None,
    epsilon: Annotated[float | None, Option(help="The readout's asynchrony.")] = None,
    labels: Annotated[str | None, Option(help="Label files by their folder or their name.")] = None,
    bands: Annotated[int | None, Option(help="A cochleagram's channels. Default: 24.")] = None,
    top_hz: Annotated[float | None, Option(help="Its highest frequency. Default: 3900.")] = None,
    hop_ms: Annotated[
        float | None, Option(help="The time between its frames. Default: 12.")
    ] = None,
    image: Annotated[
        str | None, Option(metavar="WxH", help="Each row of the table is an image of this size.")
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
        from bitpond.flow.train.training import SETTINGS, check_sizes, train
        from bitpond.model.base.files import check_design_file

        from .datasets import front_end_of, training_data

        settings = {n: value for n, value in options.items() if n in SETTINGS and value is not None}
        settings |= {"kind": kind.lower(), "n_neurons": neurons, "random_state": seed}
        del settings["stdp"]
        if rule := stdp_rule(stdp, stdp_rate, stdp_window, depression):
            settings["stdp"] = rule
        check_sizes(kind.lower(), neurons, length)
        check_design_file(output, inputs=[data, test])
        front_end = front_end_of(image, channels=bands, high_hz=top_hz, hop_ms=hop_ms)
        dataset, tested = training_data(
            data, test, inputs, target, sequence, report, front_end, labels and labels.lower()
        )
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


def stdp_rule(
    wanted: bool, rate: float | None, window: int | None, depression: float | None
) -> Any:
    """The rule that some options ask for, if they do."""
    from bitpond.model import Stdp

    options = {"rate": rate, "window": window, "depression": depression}
    given = {name: value for name, value in options.items() if value is not None}
    return Stdp(**given) if wanted or given else None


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
    labels = textwrap.shorten(", ".join(map(str, design.labels)), 60)
    job = (
        f"{', '.join(targets)}, {design.horizon} ahead"
        if forecasts
        else f"{len(design.labels)} classes ({labels})"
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
