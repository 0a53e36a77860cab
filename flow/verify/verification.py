"""Checking hardware against the model."""

from contextlib import closing
from pathlib import Path
from typing import Any

from bitpond.flow.backends import SIMULATORS, open_backend, simulated_verilog
from bitpond.flow.progress import Progress, silent
from bitpond.host.driver import BoardDriver
from bitpond.model import Core, Design, InputError, Mark, engine_of
from bitpond.model.base.files import check_file, write_file
from bitpond.model.base.spec import Ints, check_range
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.equivalence import Comparison, compare
from bitpond.sim.vectors import stimulus

STALLS = 0.25
CLOCK_BUDGETS = {"amaranth": 12_000, "cocotb": 40_000, "netlist": 200_000, "rtl": 8_000_000}
"""By default a simulator gets as many samples as fit in these clocks, some seconds' worth."""
USUAL_SAMPLES = 5000
FEWEST_SAMPLES = 3
BOARD_SAMPLES, BOARD_STATES = 200, 50_000
MAX_SAMPLES = 100_000_000


def verify(
    design: Design,
    signals: Any = None,
    on: str = "rtl",
    *,
    samples: int | None = None,
    verilog: Path | None = None,
    lanes: int | None = None,
    baud: int | None = None,
    waveform: Path | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Compare every state and output, under random stalls.

    The input is `signals`, or else generated vectors with a reset among them. On a mismatch, a
    `waveform` of the Verilog in that step is written if one is asked for.
    """
    core: Core = design.core
    name = on.lower()
    if name == "model":
        raise InputError(f"verify compares the model with {', '.join(SIMULATORS)} or a serial port")
    if samples is not None:
        check_range("the number of samples", samples, 1, MAX_SAMPLES)
    if waveform:
        check_file(waveform)
    given = None if signals is None else design.encode(signals)
    options = {"verilog": verilog, "lanes": lanes, "baud": baud, "stalls": STALLS}
    with closing(open_backend(design, on, progress=progress, **options)) as backend:  # type: ignore[arg-type]
        if name not in SIMULATORS:
            core = backend.learnt()  # a board may have learnt since it was flashed
        if samples is None:
            samples = _default_samples(design, name, lanes, given)
        rows, marks = given or stimulus(core.ports, samples)
        rows, marks = rows[:samples], marks[:samples]
        marks[-1] |= Mark.END_SEQUENCE  # so that a classifier answers
        reset_at = None if given else len(rows) * 2 // 3 or None
        result = compare(
            core,
            backend,
            rows,
            marks,
            reset_at,
            lambda done: progress("Comparing", done / len(rows)),
        )
        if isinstance(backend, BoardDriver):
            backend.load(core)  # undoes whatever it learnt from these rows
    if waveform and result.first:
        text = simulated_verilog(design, name, verilog, lanes, progress)
        progress("Drawing the waveform")
        simulation, step = CompiledSimulation(core, text, probe=True), result.first.step
        start = reset_at if reset_at and reset_at <= step else 0
        if start:
            simulation.run(rows[:start], marks[:start])  # what it learns lasts through the reset
            simulation.reset()
        simulation.run(rows[start:step], marks[start:step])
        write_file(waveform, simulation.waveform(rows[step : step + 1], marks[step : step + 1]))
    return result


def _default_samples(
    design: Design, on: str, lanes: int | None, given: tuple[Ints, Ints] | None
) -> int:
    if given and on == "rtl":
        return len(given[0])
    if on not in CLOCK_BUDGETS:
        return max(FEWEST_SAMPLES, min(BOARD_SAMPLES, BOARD_STATES // design.core.ports.states))
    return max(
        FEWEST_SAMPLES,
        min(USUAL_SAMPLES, CLOCK_BUDGETS[on] // engine_of(design.core, lanes).rough_clocks()),
    )
