"""Planning a build with no host: the sensor, its pins, and the lanes and clocks that keep up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np

from bitpond.boards.catalog import Attached, Board
from bitpond.boards.estimate import best_fit
from bitpond.boards.sensors.feeding import source_for
from bitpond.boards.sensors.pins import assign
from bitpond.boards.top import LEAST_QUEUE, Timing, queue_depth
from bitpond.flow.manifest import Sensing
from bitpond.model import Design, Engine, InputError, Meaning
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import Source
from bitpond.sim.bench import Simulation

EASY_LOAD, MOST_LOAD = 0.5, 0.95
"""Shares of the time for which the core is busy: what is aimed at, and what is accepted."""
TIMED_ROWS = 1 << 12


@dataclass(frozen=True)
class Sensor:
    """What feeds a build: `i2s`, `pdm` or `spi-adc`, with the options of `bitpond build`."""

    kind: str
    sample_rate: float | None = None
    pmod: int | None = None
    pins: Mapping[str, str] = field(default_factory=dict)
    gain: int = 1
    window: int | None = None


def attach(design: Design, board: Board, sensor: Sensor, samples_per_clock: int = 1) -> Board:
    """The board with a sensor that suits the design."""
    source = source_for(design, sensor.kind, sensor.sample_rate, sensor.gain, sensor.window)
    if samples_per_clock > 1:
        raise InputError("no sensor is fast enough for --samples-per-clock")
    pins = assign(board, source, LineFormat.of(design.core), sensor.pmod, sensor.pins)
    return replace(board, attached=Attached(source, *pins))


def keeping_up(
    source: Source, engines: list[Engine[Any]], board: Board, clocks: list[Timing]
) -> tuple[Engine[Any], list[Timing]]:
    """The fewest lanes, and then the slowest clock, that do it with ease; or else the most.

    Ease is a core that is half idle, and never far behind. Slower clocks that still keep up follow
    that one, in case it is missed.
    """
    if not (suited := [timing for timing in clocks if source.suits(timing.mhz * 1e6)]):
        raise InputError(
            f"a clock of {clocks[0].mhz:g} MHz cannot keep to the {source.part}'s timing at "
            f"{source.rate:,.6g} samples a second: ask for a faster --clock, or for none"
        )
    if (form := LineFormat.of(engines[0].core)).words:
        least = ceil(20 * form.length * source.rate / engines[0].ports.rows_per_step)
        if suited[0].baud < least:  # a line must be out well before the next frame
            raise InputError(f"words would be left out at this --baud: they need {least:,} or more")
    largest, guess = best_fit(engines, board)
    likely = next((timing for timing in suited if timing.mhz <= guess.clock_mhz), suited[-1])

    def within(load: float, engine: Engine[Any]) -> list[Timing]:
        return [t for t in suited if _clocks(engine) * source.rate <= load * t.mhz * 1e6]

    for engine in engines[: engines.index(largest) + 1]:
        easy = [
            timing
            for timing in within(EASY_LOAD, engine)
            if queue_depth(engine, source.channels, timing.mhz * 1e6 / source.rate) == LEAST_QUEUE
        ]
        if likely in easy:
            return engine, within(MOST_LOAD, engine)[len(easy) - 1 :]
    check_pace(source, _clocks(largest), suited[0])
    return largest, within(MOST_LOAD, largest)


def _clocks(engine: Engine[Any]) -> int:
    """A spotter's usual figure is for sound that is half words, and it must keep up with any."""
    return engine.rough_clocks() * (2 if engine.ports.meaning is Meaning.WORD else 1)


def timed(source: Source, simulation: Simulation, clocks: list[Timing]) -> list[Timing]:
    """Those of the clocks at which the simulated core keeps up, sequences' ends included."""
    every = simulation.ports.rows_per_output
    length = min(source.window, TIMED_ROWS) or 4 * (every if isinstance(every, int) else 1) + 16
    rows = np.zeros((length, simulation.ports.input_words), np.int32)
    marks = sequence_marks([length], getattr(simulation.engine.core, "segments", 1))
    marks = marks * np.uint8(bool(source.window))
    once, twice = (
        simulation.stream_clocks(np.tile(rows, (n, 1)), np.tile(marks, n)) for n in (1, 2)
    )
    check_pace(source, per_row := (twice - once) / length, clocks[0])
    return [timing for timing in clocks if per_row * source.rate <= MOST_LOAD * timing.mhz * 1e6]


def check_pace(source: Source, clocks_per_row: float, timing: Timing) -> None:
    """Refuse a core that would fall behind."""
    if source.rate > (most := MOST_LOAD * timing.mhz * 1e6 / clocks_per_row):
        raise InputError(
            f"the design cannot keep up with {source.rate:,.6g} samples a second: at "
            f"{timing.mhz:g} MHz it takes {most:,.0f}. Train with --decimate, fewer --neurons or "
            "--kind fixed, or use a larger board"
        )


def described(attached: Attached, engine: Engine[Any], timing: Timing) -> Sensing:
    """What the manifest says of it all."""
    source, every = attached.source, engine.ports.rows_per_output
    answers = source.rate / (every if isinstance(every, int) else source.window)
    form = LineFormat.of(engine.core)
    lines = timing.baud / (10 * form.length + 1)
    return Sensing(
        source=source,
        pins=attached.pins,
        leds=attached.leds,
        answers_per_second=answers,
        answers_per_line=1 if form.words else ceil(answers / lines),
    )
