"""The page that travels with an exported core: all that is needed to use it."""

import re
from importlib.resources import files
from typing import Any

import jinja2

from bitpond.hdl.bus.bridges import BRIDGES
from bitpond.hdl.bus.registers import Register, queue_words
from bitpond.model import Channel, Codes, Dense, Design, Engine
from bitpond.model.base.spec import signed_range
from bitpond.model.engines.memory import bus_columns
from bitpond.model.ports import MARK_BITS
from bitpond.sim.bench import Clocks

from .header import channel_runs


def datasheet(
    design: Design,
    engine: Engine[Any],
    module: str,
    clocks: Clocks,
    state_lanes: int,
    *,
    bus: str | None = None,
    tlast: bool = False,
) -> str:
    """A core's ports, marks, number formats, scaling, timing and cost, as Markdown."""
    core, ports, footprint = design.core, design.core.ports, engine.footprint()
    taken, given = signed_range(ports.input_bits), signed_range(ports.output_bits)
    if isinstance(core, Dense):
        taken, given = (0, core.length), (0, core.length * ports.input_words)
    learnt_from = design.outputs[: core.target_words]
    targets = tuple(c.replace(name=f"last row's {c.name}") for c in learnt_from)
    first = getattr(core, "conditioning", ())[:1]
    ranges = [r or taken for stage in first if isinstance(stage, Codes) for r in stage.ranges]
    pages = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files(__package__) / name).read_text("utf-8")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"text": _text, "count": "{:,}".format}
    return pages.get_template("datasheet.md").render(
        design=design,
        core=core,
        ports=ports,
        engine=engine,
        module=module,
        clocks=clocks,
        state_lanes=state_lanes,
        tlast=tlast,
        bus=bus,
        bridge=bus and BRIDGES[bus],
        registers=list(Register),
        queues=queue_words(engine.ports),
        columns=bus_columns(engine.regions()),
        mark_bits=MARK_BITS,
        taken=taken,
        inputs=_table(targets + design.inputs, ranges or [taken] * ports.input_words),
        outputs=_table(design.outputs, [given] * len(design.outputs)),
        footprint=footprint,
        memory_bits=sum(width * depth for width, depth in footprint.memories + footprint.scratch),
    )


def _table(channels: tuple[Channel, ...], words: list[tuple[int, int]]) -> str:
    lines = ["| Word | Name | Offset | Step | Least value | Greatest value |", "|---" * 6 + "|"]
    for numbers, name, c in channel_runs(channels):
        low, high = (c.offset + c.step * word for word in words[int(numbers.split()[0])])
        name = _text(name) + " (imaginary part)" * c.imaginary
        lines += [f"| {numbers} | {name} | {c.offset!r} | {c.step!r} | {low:.8g} | {high:.8g} |"]
    return "\n".join(lines)


def _text(value: object) -> str:
    """A user's text, with nothing left in it that Markdown or HTML would act on."""
    return re.sub(r"[^\w .,'-]|_", lambda found: f"&#{ord(found[0])};", str(value))
