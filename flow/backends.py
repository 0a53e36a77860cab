"""Choosing where a design runs."""

from pathlib import Path
from typing import Any

from bitpond.model import Backend, Design, Engine, InputError
from bitpond.model.engines.parallel.abreast import by_rows

from .progress import Progress, announce_yosys, silent

SIMULATORS = ("amaranth", "rtl", "cocotb", "netlist")


def open_backend(
    design: Design,
    on: str = "model",
    *,
    verilog: Path | None = None,
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    baud: int | None = None,
    stalls: float = 0.0,
    tlast: bool = False,
    progress: Progress = silent,
) -> Backend:
    """The model, one of the `SIMULATORS`, or the board on a serial port. Close it after use.

    `verilog` is a file to simulate as it stands, in place of freshly generated Verilog. With
    `tlast`, either must have `s_axis_tlast`. Where that port is, it ends sequences.
    """
    # Each branch imports only what it needs: Amaranth and Numba are slow to load.
    core, name = design.core, on.lower()
    if verilog and name not in SIMULATORS[1:]:
        raise InputError(f"a Verilog file runs on {', '.join(SIMULATORS[1:])}, not on {on}")
    if tlast and name not in SIMULATORS[1:]:
        raise InputError(
            f"--tlast is a port of the Verilog, so it runs on {', '.join(SIMULATORS[1:])}"
        )
    if name == "model":
        return core.model()
    if name in SIMULATORS:
        chosen = design.engine_for(engine, lanes, samples_per_clock)
    if name == "amaranth":
        from bitpond.sim.amaranth_sim import AmaranthSimulation

        return by_rows(chosen, AmaranthSimulation(chosen, stalls))
    if name in SIMULATORS:
        from bitpond.sim.compiled import CompiledSimulation
        from bitpond.sim.icarus import IcarusSimulation

        text = simulated_verilog(design, chosen, name, verilog, progress, tlast)
        progress("Compiling the simulation")
        simulator = IcarusSimulation if name == "cocotb" else CompiledSimulation
        return by_rows(chosen, simulator(chosen, text, stalls))
    if on.isalpha() and not Path(on).exists():
        raise InputError(
            f"cannot run on {on!r}: choose model, {', '.join(SIMULATORS)} or a serial port"
        )
    from bitpond.host.driver import connect

    progress(f"Connecting to {on}")
    return connect(core, on, baud=baud)


def simulated_verilog(
    design: Design, engine: Engine[Any], on: str, file: Path | None, progress: Progress, tlast: bool
) -> bytes:
    """The text that a simulator is given."""
    from bitpond.sim.adapter import TLAST, adapted
    from bitpond.sim.netlist import synthesised

    from .export.verilog import verilog_text

    announce_yosys(progress)
    if not file:
        progress("Generating Verilog")
    text = file.read_bytes() if file else verilog_text(design, engine, tlast=tlast).encode()
    if tlast and TLAST.encode() not in text:
        raise InputError(f"{file} has no {TLAST}: export it with --tlast, or leave that out here")
    if on == "netlist":
        progress("Synthesising for the iCE40")
        text = synthesised(text)
    return adapted(text, engine)
