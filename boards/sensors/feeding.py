"""Setting a source up to give a design the very words that it was trained on, or refusing."""

from math import isclose

from bitpond.model import Cochlea, Columns, Design, InputError, Pixels
from bitpond.model.base.spec import check_choice, check_range, signed_range
from bitpond.model.core.reservoir_core import ReservoirCore
from bitpond.model.stages.conditioning import Codes
from bitpond.model.stages.sources.spec import SOURCES, Source, SpiAdc

RATE_TOLERANCE = 0.005
SOUND_BITS = 16
MAX_WINDOW = 1 << 27


def source_for(
    design: Design, kind: str, rate: float | None = None, gain: int = 1, window: int | None = None
) -> Source:
    """`rate` and `window` default to those of the training data."""
    check_choice("--source", kind := kind.lower().replace("_", "-"), SOURCES)
    core, sensor = design.core, SOURCES[kind]
    if not isinstance(core, ReservoirCore):
        raise InputError("only a reservoir can be fed by a sensor")
    if core.target_words:
        raise InputError("no sensor gives an online readout its targets: train without --online")
    if isinstance(design.front_end, Cochlea | Columns | Pixels):
        raise InputError(
            f"this design's inputs come from a front end on the host ({design.front_end.kind}), "
            "which no sensor can stand in for"
            + ": train it again"
            * (design.front_end.kind == "cochlea")
        )
    bits, unsigned = _words(design, core, sensor)
    source = sensor(
        rate=_rate(design, rate),
        channels=len(design.inputs),
        bits=bits,
        unsigned=unsigned,
        gain=gain,
        window=_window(design, window),
    )
    return source.replace(settling=source.waking_rows)


def _words(design: Design, core: ReservoirCore, sensor: type[Source]) -> tuple[int, bool]:
    """How many of the sensor's top bits make a word, and whether they count up from 0."""
    first, most, adc = next(iter(core.conditioning), None), sensor.resolution, sensor is SpiAdc
    ranges = first.ranges if isinstance(first, Codes) else [None] * len(design.inputs)
    if all((c.offset, c.step) == (0, 2 ** (1 - SOUND_BITS)) for c in design.inputs):
        return SOUND_BITS, False
    own = (0, 2**most - 1) if adc else signed_range(SOUND_BITS)
    advice = "train on its codes, with --range {}={}:{}"
    advice += "" if adc else ", or train a detector on a 16-bit recording"
    for channel, span in zip(design.inputs, ranges, strict=True):
        if not span or (channel.offset, channel.step) != (0, 1):
            raise InputError(
                f"input {channel.name!r} is scaled by the host, and the {sensor.part} gives raw "
                "codes: " + advice.format(channel.name, *own)
            )
    spans = [span for span in ranges if span]
    for bits in range(2, most + 1):
        if set(spans) == {signed_range(bits)}:
            return bits, False
        if adc and set(spans) == {(0, 2**bits - 1)}:
            return bits, True
    for channel, (low, high) in zip(design.inputs, spans, strict=True):
        if not (adc and own[0] <= low and high <= own[1]):
            raise InputError(
                f"input {channel.name!r} has codes from {low} to {high}, which the {sensor.part} "
                "does not give: " + advice.format(channel.name, *own)
            )
    return most, True


def _rate(design: Design, asked: float | None) -> float:
    trained = getattr(design.front_end, "rate", design.sample_rate)
    if asked is None and not trained:
        raise InputError(
            "this design does not record the rate of its training data: give it with --sample-rate"
        )
    if asked is None:
        return trained
    check_range("--sample-rate", asked, 0.001, 10**9)
    if trained and not isclose(asked, trained, rel_tol=RATE_TOLERANCE):
        raise InputError(
            f"this design was trained for {trained:,.6g} samples a second, not {asked:,.6g}: "
            "train it on data at that rate"
        )
    return asked


def _window(design: Design, asked: int | None) -> int:
    """A design that answers whole sequences is given them back to back."""
    if not design.core.ports.per_sequence:
        if asked is not None:
            raise InputError("--window is for a design that answers whole sequences")
        return 0
    window = design.settings.get("sequence_rows") if asked is None else asked
    if not isinstance(window, int):
        raise InputError(
            "this design answers whole sequences, and a sensor has no end: say how many rows "
            "make one with --window, or train with a label for each row"
        )
    check_range("--window", window, 1, MAX_WINDOW)
    design.check_length(window)
    return window
