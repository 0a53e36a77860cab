"""`bitpond verilog`, `verify` and `build`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from . import sensors
from .console import progress, show, tell
from .options import Baud, BoardName, EngineName, Folder, Json, Lanes, Model, SamplesPerClock
from .reading import Reading, reads_data

if TYPE_CHECKING:
    from bitpond.flow.manifest import Manifest
    from bitpond.sim.equivalence import Comparison

Tlast = Annotated[
    bool, Option("--tlast", help="With s_axis_tlast, by which a DMA engine ends a sequence.")
]


def verilog(
    model: Model,
    output: Folder,
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    module: Annotated[str, Option(help="The module's name, and the files'.")] = "bitpond_core",
    bus: Annotated[
        str | None, Option(metavar="axi-lite|wishbone", help="Add registers, and a C driver.")
    ] = None,
    tlast: Tlast = False,
    as_json: Json = False,
) -> None:
    """Write the core as one Verilog file, with a self-checking test bench and a data sheet."""
    with progress() as report:
        from bitpond.flow.export import write_verilog
        from bitpond.model import Design

        path = write_verilog(
            Design.load(model),
            output,
            engine=engine,
            lanes=lanes,
            samples_per_clock=samples_per_clock,
            module=module,
            bus=bus,
            tlast=tlast,
            progress=report,
        )
    beside = "test bench, vectors" + ", C driver" * bool(bus)
    show(as_json, {"verilog": path}, f"Wrote {path}, with its {beside} and data sheet")


@reads_data
def verify(
    model: Model,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="Rows to run before the generated ones.")
    ] = None,
    on: Annotated[str, Option(help="rtl, amaranth, cocotb, netlist, or a serial port.")] = "rtl",
    verilog: Annotated[
        Path | None, Option(metavar="FILE", help="Check this file, as it powers up.")
    ] = None,
    samples: Annotated[
        int | None, Option(help="How many. The default suits the simulator.")
    ] = None,
    waveform: Annotated[
        Path | None, Option(metavar="FILE.vcd", help="Dump the first step that differs.")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE.xml", help="Record the result for CI.")
    ] = None,
    *,
    reading: Reading,
    tlast: Tlast = False,
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Compare every state and output of the hardware with the model, bit for bit."""
    with progress() as report:
        from bitpond.flow.verify import verify
        from bitpond.flow.verify.junit import write_junit
        from bitpond.host.data import read_inputs
        from bitpond.model import BitpondError, Design
        from bitpond.model.base.files import check_file

        for output in filter(None, [junit, waveform]):
            check_file(output, inputs=[model, data, verilog])
        start = time.monotonic()

        def record(outcome: Any) -> None:
            if junit:
                write_junit(junit, f"{model} on {on}", outcome, time.monotonic() - start)

        try:
            design = Design.load(model)
            learns = bool(design.core.target_words)
            given = read_inputs(data, design, with_targets=learns, **reading) if data else None
            comparison = verify(
                design,
                given and given.inputs,
                on,
                targets=given and given.targets_ahead(design.horizon),
                samples=samples,
                verilog=verilog,
                engine=engine,
                lanes=lanes,
                samples_per_clock=samples_per_clock,
                baud=baud,
                waveform=waveform,
                tlast=tlast,
                progress=report,
            )
        except (BitpondError, OSError) as error:
            record(error)
            raise
        record(comparison)
    show(as_json, *verification_result(comparison, on))
    exit_on_mismatch(comparison)


def verification_result(comparison: "Comparison", on: str) -> tuple[dict[str, Any], str]:
    """What to print of a comparison."""
    samples, mismatches, first = comparison.samples, comparison.mismatches, comparison.first
    result = {
        "on": on,
        "samples": samples,
        "mismatches": mismatches,
        "first": first and vars(first),
        "generated": comparison.generated,
        "untried": comparison.untried,
    }
    what = f"{samples:,} samples" + f" and {comparison.generated:,} generated ones" * bool(
        comparison.generated
    )
    lines = [f"Compared {what} on {on} with the model: {mismatches:,} mismatches"]
    if burst := comparison.burst:
        result["burst"] = {"samples": burst[0], "clocks": burst[1]}
        lines += ["  At full speed, {:,} more took {:,} clocks".format(*burst)]
    return result, "\n".join(lines + [f"  Not tried: {thing}" for thing in comparison.untried])


def exit_on_mismatch(comparison: "Comparison") -> None:
    """Fail the command if the hardware differs from the model."""
    if comparison.first:
        tell("error", f"first mismatch at {comparison.first}")
        raise Exit(1)


def build(
    model: Model,
    board: BoardName,
    output: Folder,
    clock: Annotated[
        float | None, Option(metavar="MHZ", help="Default: the fastest that the design meets.")
    ] = None,
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    baud: Baud = None,
    as_json: Json = False,
    source: sensors.Source = None,
    sample_rate: sensors.SampleRate = None,
    pmod: sensors.Pmod = None,
    pins: sensors.Pins = None,
    gain: sensors.Gain = None,
    window: sensors.Window = None,
) -> None:
    """Make a bitstream, or a vendor's project, of the design behind a serial link or a sensor."""
    with progress() as report:
        from bitpond.flow.build import build
        from bitpond.model import Design

        design = Design.load(model)
        manifest = build(
            design,
            board,
            output,
            clock_mhz=clock,
            engine=engine,
            lanes=lanes,
            samples_per_clock=samples_per_clock,
            baud=baud,
            sensor=sensors.sensor_of(
                source, pins, sample_rate=sample_rate, pmod=pmod, gain=gain, window=window
            ),
            progress=report,
        )
    show(as_json, *build_result(manifest, output))


def build_result(manifest: "Manifest", folder: Path) -> tuple[dict[str, Any], str]:
    """What to print of a build."""
    path, available = folder / (manifest.bitstream or manifest.project or ""), manifest.available
    result = manifest.model_dump() | {"project" if manifest.project else "bitstream": path}
    titles = {"logic_cells": "logic cells", "block_rams": "block RAMs", "dsps": "DSP blocks"}
    fmax = f"Fmax {manifest.fmax_mhz:g} MHz" if manifest.fmax_mhz else "timing not checked"
    latency, pace = manifest.latency_cycles or 0, f"at {manifest.cycles_per_sample:,} clocks each"
    if manifest.samples_per_clock > 1:
        pace = f"at {manifest.samples_per_clock} a clock"
    lines = [
        f"Wrote a project for the {manifest.board}, which {path} builds. An estimate:"
        if manifest.project
        else f"Wrote {path} for the {manifest.board}. After place and route:"
    ]
    lines += [
        f"  {title:<13}{result[key]:,}" + (f" of {available[key]:,}" if available else "")
        for key, title in titles.items()
    ]
    lines += [
        f"  clock        {manifest.clock_mhz:g} MHz ({fmax})",
        f"  core         {manifest.samples_per_second:,} samples/s, {pace}",
        *[f"  latency      {latency:,} clocks, or {1000 * latency / manifest.clock_mhz:,.0f} ns"]
        * bool(latency),
        f"  serial link  up to {manifest.link_samples_per_second:,} samples/s, "
        f"at {manifest.baud:,} baud",
    ]
    if manifest.sensing:
        lines[-1:] = sensors.sensing_lines(manifest.sensing, manifest.baud, folder)
    return result, "\n".join(lines)
