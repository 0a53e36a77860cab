"""`bitpond train`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .console import progress, show
from .options import (
    Complex,
    Data,
    Depression,
    DesignFile,
    Horizon,
    Inputs,
    Json,
    Seed,
    StdpRate,
    StdpWindow,
    Target,
    TestFile,
    TestShare,
    columns,
    grouped,
    plasticity,
)
from .reading import Reading, reads_data

if TYPE_CHECKING:
    from bitpond.flow.train.outcome import Trained
    from bitpond.host.dataset import Dataset


chip = grouped("The chip")
network = grouped("The network")
readout = grouped("The readout")
classes = grouped("Classes")
sensor = grouped("Raw codes from a sensor")
alarms = grouped("A detector (--task detect)")
random = grouped("Random wiring, and a delay loop's mask")
loop = grouped("A delay loop (--kind delay)")
media = grouped("Recordings, images and folders")


@reads_data
def train(
    data: Data,
    output: DesignFile,
    *,
    target: Target = "",
    inputs: Inputs = "",
    horizon: Horizon = None,
    test: TestFile = None,
    kind: Annotated[str | None, Option(help="stochastic (the default), fixed or delay.")] = None,
    neurons: Annotated[int | None, Option(help="At most so many. Default: 200.")] = None,
    task: Annotated[
        str | None,
        Option(help="forecast, classify, label, regress or detect. Default: by the target."),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    reading: Reading,
    pairs: Complex = None,
    keep_wild: Annotated[
        bool | None, columns("Fit even the values that lie far outside all others.", "--keep-wild")
    ] = None,
    sample_rate: Annotated[
        float | None,
        columns("Rows a second, for `build --source`. Default: as the file shows.", metavar="HZ"),
    ] = None,
    test_share: TestShare = 0.2,
    length: Annotated[int | None, network("Stream length, 16 to 4096. Default: 256.")] = None,
    engine: Annotated[str | None, chip("What to train for.", metavar="serial|parallel")] = None,
    board: Annotated[str | None, chip("Take fewer neurons until it fits.", metavar="NAME")] = None,
    samples_per_clock: Annotated[
        int, chip("The copies that the board must hold.", metavar="P")
    ] = 1,
    products: Annotated[int | None, chip("The most neurons that may multiply.")] = None,
    width: Annotated[
        int | None, network("Bits of fixed point (6 to 16) or of a delay loop (5 to 12).")
    ] = None,
    wiring: Annotated[
        str | None, network("grown (the default), random, ring, jumps or grid.")
    ] = None,
    fan_in: Annotated[int | None, network("Synapses per neuron. Default: 3.")] = None,
    embedding: Annotated[int | None, network("Past samples held in delay neurons.")] = None,
    stream_noise: Annotated[
        bool | None, network("Independent LFSRs that run on.", "--stream-noise")
    ] = None,
    washout: Annotated[int | None, readout("First rows that are not fitted.")] = None,
    ridge: Annotated[float | None, readout("A fixed ridge penalty.")] = None,
    noise: Annotated[float | None, readout("Training noise, as a share of full scale.")] = None,
    segments: Annotated[int | None, readout("Parts of a sequence that a classifier pools.")] = None,
    class_weight: Annotated[
        str | None, classes("balanced, or weights such as fault=10,ok=1.", metavar="WEIGHTS")
    ] = None,
    reject: Annotated[
        float | None, classes('Answer "none" to strangers, and to this share of known cases.')
    ] = None,
    every: Annotated[int | None, classes("A labeller answers after so many rows.")] = None,
    spans: Annotated[
        list[str] | None,
        sensor(
            "A converter's range, whose codes the chip then takes as they are. Repeat it for each "
            "input, or leave out COL= for all.",
            "--range",
            metavar="COL=LOW:HIGH",
        ),
    ] = None,
    decimate: Annotated[
        int | None, sensor("Filter every 2, 4, ... 256 rows into one step, on the chip.")
    ] = None,
    false_alarm_rate: Annotated[
        float | None, alarms("The share of normal rows above the threshold. Default: 1e-5.")
    ] = None,
    hold_off: Annotated[int | None, alarms("Rows of silence after an alarm. Default: 200.")] = None,
    experts: Annotated[
        int | None, readout("A mixture of 2, 4, 8 or 16 readouts, with a gate.")
    ] = None,
    slow_features: Annotated[int | None, readout("Read only this many slowest features.")] = None,
    online: Annotated[bool | None, plasticity("The readout learns, by LMS.", "--online")] = None,
    learning_rate: Annotated[
        float | None, plasticity("The share of each error that it removes.")
    ] = None,
    stdp: Annotated[bool, plasticity("Plastic synapses, in random wiring.", "--stdp")] = False,
    stdp_rate: StdpRate = None,
    stdp_window: StdpWindow = None,
    depression: Depression = None,
    spectral_radius: Annotated[float | None, random("The gain of the recurrent weights.")] = None,
    input_scaling: Annotated[float | None, random("The gain of the inputs.")] = None,
    bias_scaling: Annotated[float | None, random("The spread of the biases.")] = None,
    leak: Annotated[float | None, random("The share of a state that each step renews.")] = None,
    activation: Annotated[str | None, random("tanh, sine, relu, ...")] = None,
    intrinsic_plasticity: Annotated[
        bool | None, random("Adapt the gains and biases.", "--intrinsic-plasticity")
    ] = None,
    decorrelate: Annotated[bool | None, random("Adapt the weights.", "--decorrelate")] = None,
    beta: Annotated[float | None, loop("Its gain.")] = None,
    phi0: Annotated[float | None, loop("Its operating point, in radians.")] = None,
    tau: Annotated[float | None, loop("Its low-pass time, in node spacings.")] = None,
    theta: Annotated[float | None, loop("Its high-pass time.")] = None,
    delay_frames: Annotated[int | None, loop("The frames that its delay holds.")] = None,
    mismatch: Annotated[int | None, loop("Nodes by which the delay is longer.")] = None,
    difference: Annotated[int | None, loop("dT, in nodes; 0 for a plain cos^2.")] = None,
    epsilon: Annotated[float | None, loop("The readout's asynchrony.")] = None,
    labels: Annotated[str | None, media("Label files by their folder or their name.")] = None,
    place: Annotated[
        str | None,
        media("Where sound is analysed: chip (for words) or host.", "--front-end", metavar="PLACE"),
    ] = None,
    bands: Annotated[int | None, media("Its frequency bands. Default: 24.")] = None,
    top_hz: Annotated[float | None, media("Its highest frequency. Default: 3900.")] = None,
    hop_ms: Annotated[float | None, media("The time between its frames. Default: 12.")] = None,
    image: Annotated[
        str | None, media("Each row of the table is an image of this size.", metavar="WxH")
    ] = None,
) -> None:
    """Train a forecaster, a classifier, a labeller or a detector, and score it."""
    options = dict(locals())
    with progress() as report:
        from bitpond.flow.train.training import SETTINGS, check_sizes, train
        from bitpond.model.base.files import check_design_file

        from .datasets import front_end_of, training_data

        settings = {n: value for n, value in options.items() if n in SETTINGS and value is not None}
        given = {"kind": kind and kind.lower(), "n_neurons": neurons, "random_state": seed}
        given["ranges"] = declared_ranges(spans) if spans else None
        settings |= {name: value for name, value in given.items() if value is not None}
        del settings["stdp"]
        if rule := stdp_rule(stdp, stdp_rate, stdp_window, depression):
            settings["stdp"] = rule
        if class_weight:
            settings["class_weight"] = class_weights(class_weight)
        reading["task"] = task or ("forecast" if horizon else None)
        check_sizes(settings.get("kind", "fixed"), settings.get("n_neurons", 1), length)
        check_design_file(output, inputs=[data, test])
        front_end = front_end_of(image, channels=bands, high_hz=top_hz, hop_ms=hop_ms)
        dataset, tested = training_data(
            data,
            test,
            inputs,
            target,
            pairs,
            reading,
            report,
            front_end,
            labels and labels.lower(),
            place,
        )
        trained = train(
            dataset,
            test=tested,
            test_share=test_share,
            horizon=horizon,
            sample_rate=sample_rate,
            board=board,
            samples_per_clock=samples_per_clock,
            progress=report,
            **settings,
        )
        trained.design.save(output)
    show(as_json, *with_account(dataset, *training_result(trained, output)))


def with_account(data: "Dataset", result: dict[str, Any], text: str) -> tuple[dict[str, Any], str]:
    """A command's result, after the account of how its table was read."""
    if not data.origin:
        return result, text
    return result | {"reading": data.origin.facts}, "\n".join([*data.origin.summary, text])


def class_weights(text: str) -> str | dict[str, float]:
    """The estimator's `class_weight` for an option's text."""
    from bitpond.model import InputError

    if text.lower() == "balanced":
        return "balanced"
    try:
        return {name.strip(): float(w) for name, w in (p.rsplit("=", 1) for p in text.split(","))}
    except ValueError:
        raise InputError(
            f"--class-weight takes balanced or CLASS=WEIGHT,..., not {text!r}"
        ) from None


def declared_ranges(texts: list[str]) -> Any:
    """The estimator's `ranges` for some options' texts."""
    from bitpond.model import InputError

    ranges = {}
    for text in texts:
        column, _, ends = (part.strip() for part in text.rpartition("="))
        try:
            low, high = map(float, ends.split(":"))
        except ValueError:
            raise InputError(f"--range takes COL=LOW:HIGH, as in x=0:4095, not {text!r}") from None
        if column in ranges or (len(texts) > 1 and not column):
            raise InputError("--range is given once for all inputs, or once for each by name")
        ranges[column] = (low, high)
    return ranges.get("", ranges)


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
        f"{', '.join(targets)}, {abs(design.horizon)} {'behind' if design.horizon < 0 else 'ahead'}"
        if forecasts
        else f"{len(design.labels)} classes ({labels})"
    )
    if forecasts and design.core.ports.per_sequence:
        job = f"{', '.join(targets)} of each sequence"
    if trained.alarms():
        job = "a score and an alarm"
        del result["labels"]
    source = ", ".join(inputs) if len(inputs) <= 8 else f"{len(inputs)} inputs"
    lines = [
        f"Wrote {path}: {job}, from {source}; fitted on {trained.train_size:,} {trained.unit}."
    ]
    if (rows := design.core.ports.rows_per_step) > 1 and not design.front_end:
        lines.append(f"The chip filters every {rows} rows into one step.")
    if trained.spectral_radius is not None:
        lines.append(f"Spectral radius as quantised: {trained.spectral_radius:.3f}")
    return result, "\n".join(lines + score_lines(trained))


def score_lines(trained: "Trained") -> list[str]:
    """A design's score beside the baselines'."""
    if trained.score is None:
        return []
    size, errors = f"{trained.test_size:,} {trained.unit}", trained.rmse_table()
    title = f"Test {trained.measure_title} on {size}"
    if trained.seen:
        title = f"No test, as the design was trained on them: {trained.measure_title} on {size}"
    lines = [title + ", and RMSE in the data's units" * bool(errors) + ":"]
    for name, score in trained.table().items():
        lines.append(f"  {name:<32}{score:<12}{errors.get(name, '')}".rstrip())
    if alarms := trained.alarms():
        lines.append(f"  {'the stated false-alarm rate':<32}{alarms['false_alarm_rate']:.3g}")
        lines.append(f"After the hold-off, that is {alarms['test_alarms']:,} alarm(s).")
    if recalls := trained.recalls():
        worst, balanced = (
            min(recalls, key=recalls.__getitem__),
            sum(recalls.values()) / len(recalls),
        )
        lines.append(
            f"Balanced accuracy {balanced:.1%}. Worst class: {worst!r}, {recalls[worst]:.1%} right."
        )
    if not trained.beats_baselines:
        lines.append("The reservoir does no better than a trivial method on this data.")
    return lines
