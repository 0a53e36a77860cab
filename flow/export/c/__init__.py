"""The C driver for a core with a bus, and a design as data for it. The files here are templates."""

import re
import struct
from importlib.resources import files
from itertools import chain, cycle
from typing import Any

import jinja2

from bitpond.hdl.bus.registers import MAGIC, Register, queue_words
from bitpond.model import Design, Engine, Mark
from bitpond.model.base.spec import signed_range
from bitpond.model.engines.memory import bus_columns, plastic_columns

SPARE_CLOCKS = 4096


def c_files(design: Design, engine: Engine[Any], module: str) -> dict[str, str]:
    """The driver and the design, by file name."""
    ports, regions = engine.ports, engine.regions()
    inputs = design.outputs[: design.core.target_words] + design.inputs
    sides = {
        side: [(channel, *signed_range(bits)) for _, channel in zip(range(n), cycle(channels))]
        for side, channels, n, bits in [
            ("inputs", inputs, ports.input_words, ports.input_bits),
            ("outputs", design.outputs, ports.output_words, ports.output_bits),
        ]
    }
    rows = queue_words(ports)[0] // ports.input_words + 2
    templates = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters |= {"hex": "0x{:02X}u".format, "literal": _literal, "integer": _integer}
    facts = {
        "magic": MAGIC,
        "registers": list(Register),
        "marks": list(Mark),
        "design": design,
        "module": module,
        "ports": ports,
        "states": ports.states * engine.has_contents,
        "sides": sides,
        "shape": struct.unpack("<2I", engine.shape_id()),
        "columns": bus_columns(regions),
        "plastic": set(chain(*plastic_columns(regions).values())),
        "patience": min(rows * engine.slowest_row() + SPARE_CLOCKS, 2**32 - 1),
    }
    names = {f"bitpond.{end}": f"bitpond.{end}" for end in "hc"}
    names |= {f"{module}_design.{end}": f"design.{end}" for end in "hc"}
    return {
        name: templates.from_string((files(__package__) / template).read_text()).render(facts)
        for name, template in names.items()
    }


def _literal(value: object) -> str:
    """A user's text as a C string. Octal escapes end after three digits, and form no trigraph."""
    text = str(value).encode(errors="replace")
    return '"{}"'.format(re.sub(rb"[^\w .,+-]", lambda c: b"\\%03o" % ord(c[0]), text).decode())


def _integer(value: int) -> str:
    """C has no literal for the least 64-bit number."""
    return "INT64_MIN" if value == -(2**63) else str(value)
