"""Verilog export. The text depends only on the design, never on where or when it was made."""

import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from amaranth.back import rtlil
from amaranth.lib import wiring

from bitpond.hdl.base.pipeline import Dsp
from bitpond.hdl.bus.bridges import BRIDGES
from bitpond.hdl.kinds import component
from bitpond.model import Engine, InputError
from bitpond.model.base.spec import check_choice

from . import vivado
from .keywords import KEYWORDS
from .tools import yosys_output
from .top import AxiCore

CORE_MODULE = "bitpond_core"
YOSYS_HABITS = ("WIDTH", "CASEOVERLAP", "UNOPTFLAT")
"""Verilator warns of how Yosys spells sums, priority muxes and vectors whose bits feed others."""

EXPORT = """
read_rtlil dsp.il
delete -port w:rst
setattr -mod -set keep_hierarchy 1 -unset top
read_rtlil design.il
# No `always @*` is left, which some simulators never wake up.
proc -norom
# Scratch buffers lose their initial values, which the iCE40's large single-port RAM cannot have.
delete t:$meminit_v2 r:MEMID=*scratch %i
flatten -noscopeinfo
opt_clean -purge
opt -keepdc -nodffe -nosdff -purge
memory_collect
attrmap -remove src -remove hdlname -remove unused_bits
attrmap -modattr -remove src -remove generator -remove top
"""


def core_verilog(
    engine: Engine[Any], name: str = CORE_MODULE, *, bus: str | None = None, tlast: bool = False
) -> str:
    """A core's Verilog, self-contained, with the ports of `AxiCore`."""
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", name, re.ASCII):
        raise InputError(f"a module name takes letters, digits and underscores, not {name!r}")
    if name in KEYWORDS:
        raise InputError(
            f"{name!r} is a keyword of Verilog or SystemVerilog: name the module {name}_core, say"
        )
    if bus is not None:
        check_choice("the bus", bus, list(BRIDGES))
    if tlast and (segments := getattr(engine.core, "segments", 1)) > 1:
        raise InputError(
            f"--tlast cannot mark where this design's {segments} segments end: train it with "
            "--segments 1, or leave --tlast out and drive s_axis_tuser"
        )
    top = AxiCore(component(engine), bus, tlast)
    return to_verilog(top, name, vivado.attributes(top.signature.members))


def to_verilog(
    top: wiring.Component, name: str, attributes: Iterable[tuple[str, str, str]] = ()
) -> str:
    """A component as Verilog-2005, with a `clk`, a synchronous `rst`, and ports' `attributes`."""
    platform = SimpleNamespace(dsp_module=f"{name}_dsp")
    sources = {
        "design.il": rtlil.convert(top, name, platform, emit_src=False).encode(),
        "dsp.il": rtlil.convert(Dsp(), platform.dsp_module, emit_src=False).encode(),
    }
    marking = "".join(f'setattr -set {k} "{v}" {name}/w:{port}\n' for port, k, v in attributes)
    text = yosys_output(f"{EXPORT}{marking}write_verilog design.v\n", sources, "design.v").decode()
    quiet = "".join(f"/* verilator lint_off {warning} */\n" for warning in YOSYS_HABITS)
    modules = text[text.index("module ") :]
    return f"/* verilator lint_save */\n{quiet}{modules}/* verilator lint_restore */\n"
