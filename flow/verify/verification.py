"""Checking hardware against the model."""

import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bitpond.flow.backends import SIMULATORS, open_backend, simulated_verilog
from bitpond.flow.export.header import misstatement, stated_design
from bitpond.flow.progress import Progress, silent
from bitpond.host.driver import BoardDriver
from bitpond.model import Backend, Core, Design, Engine, InputError, Mark, ToolError
from bitpond.model.base.files import check_file, write_file
from bitpond.model.base.spec import Ints, check_range
from bitpond.model.engines.parallel.abreast import padded
from bitpond.model.engines.parallel.engine import ParallelForecaster
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.equivalence import Comparison, Mismatch, compare
from bitpond.sim.vectors import LONG_CORNERS, Vectors, mean_clocks, stimulus, vectors

STALLS = 0.25
CLOCK_BUDGETS = {"amaranth": 12_000, "cocotb": 40_000, "netlist": 200_000, "rtl": 8_000_000}
"""By default a simulator gets as many samples as fit in these clocks, some seconds' worth."""
MEMORY_BUDGETS = {"amaranth": 1, "cocotb": 2, "netlist": 20, "rtl": 10}
"""How many times that it may add for a design with a long memory."""
UNKNOWN_FILE_BUDGETS = 40
"""And for a file with no header, whose behaviour is all that can tell its settings."""
SERIAL_CELLS = 500
"""About how many of the serial engine's cells change in a clock."""
USUAL_SAMPLES = 5000
FEWEST_SAMPLES = 3
BOARD_SAMPLES, BOARD_STATES = 200, 50_000
MAX_SAMPLES = 100_000_000


def verify(
    design: Design,
    signals: Any = None,
    on: str = "rtl",
    *,
    targets: Any = None,
    samples: int | None = None,
    verilog: Path | None = None,
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    baud: int | None = None,
    waveform: Path | None = None,
    tlast: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Compare every state and output, under random stalls.

    The input is any `signals`, with their `targets` if the design learns, and then generated
    vectors. On a mismatch, a `waveform` of the Verilog in that step is written if one is asked for.
    A `verilog` file whose header tells of another design or scaling never passes.
    """
    name = on.lower()
    if name == "model":
        raise InputError(f"verify compares the model with {', '.join(SIMULATORS)} or a serial port")
    if samples is not None:
        check_range("the number of samples", samples, 1, MAX_SAMPLES)
    if waveform:
        check_file(waveform)
    text = verilog.read_bytes() if verilog else b""
    wrong = misstatement(design, text)
    complaint = f"{verilog} is not this design's Verilog: {wrong}"
    unknown = bool(verilog) and not stated_design(text)
    chosen = design.engine_for(engine, lanes, samples_per_clock)
    count, extra = (samples, 0) if samples else _default_samples(chosen, name, unknown)
    data = None if signals is None else design.encode(signals, targets)
    if data and (samples or name != "rtl"):
        count = samples or count - count // 2  # the two share the simulator's time
        data = data[0][:count], data[1][:count]

    options: dict[str, Any] = {"verilog": verilog, "lanes": lanes, "baud": baud, "stalls": STALLS}
    options |= {"engine": engine, "samples_per_clock": samples_per_clock, "tlast": tlast}
    try:
        with closing(open_backend(design, on, progress=progress, **options)) as backend:
            # A board may have learnt since it was flashed.
            core = design.core if name in SIMULATORS else backend.learnt()
            result, run = exercise(core, backend, count, extra, data, progress)
    except ToolError:
        if wrong:
            raise InputError(complaint) from None
        raise
    if wrong and not result.first:
        raise InputError(complaint)
    if wrong:
        warnings.warn(complaint, stacklevel=2)
    if waveform and result.first:
        text = simulated_verilog(design, chosen, name, verilog, progress, tlast)
        progress("Drawing the waveform")
        write_file(waveform, _waveform(chosen, text, run, result.first.step))
    return result


def exercise(
    core: Core,
    backend: Backend,
    count: int,
    extra: int,
    data: tuple[Ints, Ints] | None = None,
    progress: Progress = silent,
) -> tuple[Comparison, Vectors]:
    """Compare a back end with the model on any rows and marks of `data`, and then on `vectors`."""
    run = vectors(core, count, extra)
    generated, given = len(run.rows), len(data[0]) if data else 0
    if data:
        marks = np.concatenate([data[1], run.marks])
        marks[given - 1] |= Mark.END_SEQUENCE  # so that a classifier answers
        rows, reset_at = np.concatenate([data[0], run.rows]), given + (run.reset_at or 0)
        run = Vectors(rows, marks, reset_at, run.untried)
    total, unwatched = len(run.rows), range(0)
    if board := backend if isinstance(backend, BoardDriver) else None:
        unwatched = range(given, total - count) if board.engine.has_contents else range(total)
    result = compare(
        core,
        backend,
        run.rows,
        run.marks,
        run.reset_at,
        lambda done: progress("Comparing", done / total),
        unwatched,
    )
    if board and board.engine.has_contents:
        board.load(core)  # undoes whatever it learnt from these rows
    elif board and isinstance(board.engine, ParallelForecaster) and not result.first:
        result = _with_burst(result, board, board.engine)
    samples, generated = (given, generated) if data else (generated, 0)
    return replace(result, samples=samples, generated=generated, untried=run.untried), run


def _with_burst(result: Comparison, board: BoardDriver, engine: ParallelForecaster) -> Comparison:
    """A comparison, and then that of the outputs and the clocks of rows run at full speed."""
    transfers = board.longest_burst()
    samples = transfers * engine.samples_per_clock
    rows = stimulus(engine.core.ports, samples)[0]
    (got, clocks), due = board.burst(rows), engine.burst_clocks(transfers)
    expected = engine.core.model().run(rows).outputs
    wrong = [
        Mismatch(step, f"output {n} of a burst", int(expected[step, n]), int(got[step, n]))
        for step, n in np.argwhere(got != expected).tolist()
    ]
    wrong += [Mismatch(samples - 1, "the clocks of a burst", due, clocks)] * (clocks != due)
    mismatches, first = len({each.step for each in wrong}), next(iter(wrong), None)
    return replace(result, mismatches=mismatches, first=first, burst=(samples, clocks))


def _default_samples(engine: Engine[Any], on: str, unknown: bool) -> tuple[int, int]:
    """How many to generate, and how many more the design's corners may take."""
    if on not in CLOCK_BUDGETS:
        count = min(BOARD_SAMPLES, BOARD_STATES // engine.ports.states)
        return max(FEWEST_SAMPLES, count), LONG_CORNERS
    budget = CLOCK_BUDGETS[on]
    if engine.name == "parallel" and on != "rtl":  # all of its logic is busy in every clock
        budget //= 1 + int(engine.footprint().cells // SERIAL_CELLS)
    affordable = budget / engine.rough_clocks()
    extra = min(LONG_CORNERS * engine.ports.rows_per_step, MEMORY_BUDGETS[on] * affordable)
    if unknown and on == "rtl":
        extra = UNKNOWN_FILE_BUDGETS * affordable
    count = min(USUAL_SAMPLES, budget // mean_clocks(engine))
    return max(FEWEST_SAMPLES, count), int(extra)


def _waveform(engine: Engine[Any], verilog: bytes, run: Vectors, step: int) -> str:
    simulation, (rows, marks, reset_at, _) = CompiledSimulation(engine, verilog, probe=True), run
    start = reset_at if reset_at and reset_at <= step else 0
    if (width := engine.samples_per_clock) > 1:
        rows, marks, _ = padded(rows[start : step + 1], marks[start : step + 1], width)
        rows, marks = rows.reshape(-1, engine.ports.input_words), marks[width - 1 :: width]
        start, step = 0, len(rows) - 1
    if start:
        simulation.run(rows[:start], marks[:start])  # what it learns lasts through the reset
        simulation.reset()
    simulation.run(rows[start:step], marks[start:step])
    return simulation.waveform(rows[step : step + 1], marks[step : step + 1])
