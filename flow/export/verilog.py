"""Writing a design's Verilog, with a test bench and a page on how to use it."""

from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from bitpond.flow.progress import Progress, announce_yosys, silent
from bitpond.hdl.export.verilog import CORE_MODULE, core_verilog, to_verilog
from bitpond.hdl.stdp.synapse import SynapseHardware
from bitpond.model import Design, Engine, Synapse
from bitpond.model.base.files import check_folder, write_files
from bitpond.sim.adapter import adapted
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.testbench import testbench_files
from bitpond.sim.vectors import LONG_CORNERS, mean_clocks, vectors

from .c import c_files
from .datasheet import datasheet
from .header import header

BENCH_CLOCKS, CORNER_CLOCKS = 40_000, 5_000_000
"""What the test bench usually takes, and what it may add for a design with a long memory."""


def verilog_text(
    design: Design,
    engine: Engine[Any],
    module: str = CORE_MODULE,
    *,
    bus: str | None = None,
    tlast: bool = False,
) -> str:
    """The core's Verilog, under a comment that says which design it is."""
    return header(design, module) + core_verilog(engine, module, bus=bus, tlast=tlast)


def write_verilog(
    design: Design,
    folder: Path | str,
    *,
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    module: str = CORE_MODULE,
    bus: str | None = None,
    tlast: bool = False,
    progress: Progress = silent,
) -> Path:
    """Write the core, its self-checking test bench with vectors, its data sheet and a FuseSoC file.

    A `bus`, "axi-lite" or "wishbone", adds registers and a C driver. `tlast` adds `s_axis_tlast`.
    """
    folder, chosen = Path(folder), design.engine_for(engine, lanes, samples_per_clock)
    check_folder(folder)
    announce_yosys(progress)
    progress("Generating Verilog")
    verilog = verilog_text(design, chosen, module, bus=bus, tlast=tlast)
    simulation = CompiledSimulation(chosen, adapted(verilog.encode(), chosen))
    clocks, shown = simulation.clocks(), simulation.state_lanes
    samples = min(200, max(2, BENCH_CLOCKS // mean_clocks(chosen)))
    extra = min(LONG_CORNERS, CORNER_CLOCKS // clocks.per_row)
    files = testbench_files(chosen, vectors(design.core, samples, extra), module, shown, verilog)
    sheet = datasheet(design, chosen, module, clocks, shown, bus=bus, tlast=tlast)
    package = Template((resources.files(__package__) / "fusesoc.core").read_text())
    files[f"{module}.core"] = package.substitute(module=module, design=design.core.design_id())
    files |= c_files(design, chosen, module) if bus else {}
    write_files(folder, files | {f"{module}.v": verilog, f"{module}.md": sheet})
    return folder / f"{module}.v"


def write_synapse(synapse: Synapse, folder: Path, progress: Progress = silent) -> tuple[Path, Path]:
    """Write a synapse's Verilog and the plot of its window."""
    from bitpond.flow.plots import save_figure, window_figure  # Matplotlib is slow to import

    check_folder(folder)
    announce_yosys(progress)
    verilog, plot = folder / "bitpond_synapse.v", folder / "stdp-window.png"
    write_files(folder, {verilog.name: to_verilog(SynapseHardware(synapse), verilog.stem)})
    save_figure(window_figure(synapse), plot)
    return verilog, plot
