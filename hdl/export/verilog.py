"""Verilog export. The text depends only on the design, never on where or when it was made."""

import re
from types import SimpleNamespace
from typing import Any

from amaranth import Module
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import Dsp
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.kinds import component
from bitpond.model import Engine, InputError
from bitpond.model.ports import MARK_BITS

from .keywords import KEYWORDS
from .tools import yosys_output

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
write_verilog design.v
"""


class AxiCore(wiring.Component):
    """A core with its streams as AXI4-Stream ports, and its contents fixed."""

    def __init__(self, core: CoreHardware) -> None:
        self._core, ports = core, core.engine.ports
        super().__init__(
            {
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "s_axis_tdata": In(len(core.i.p.data)),
                "s_axis_tuser": In(MARK_BITS),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
                "m_axis_tdata": Out(len(core.o.p.data)),
                "m_axis_tlast": Out(1),
                "state_valid": Out(1),
                "state_data": Out(len(core.states.data)),
            }
            | ({"saturated": Out(1)} if ports.flags_saturation else {})
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        inner = [core.i.valid, core.i.ready, core.i.p.data, core.i.p.marks]
        inner += [core.o.valid, core.o.ready, core.o.p.data, core.o.p.last]
        inner += [core.states.valid, core.states.data]
        inner += [core.saturated] * core.engine.ports.flags_saturation
        for (_, member, port), signal in zip(self.signature.flatten(self), inner, strict=True):
            m.d.comb += signal.eq(port) if member.flow == In else port.eq(signal)
        return m


def core_verilog(engine: Engine[Any], name: str = CORE_MODULE) -> str:
    """A core's Verilog, self-contained."""
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", name, re.ASCII):
        raise InputError(f"a module name takes letters, digits and underscores, not {name!r}")
    if name in KEYWORDS:
        raise InputError(
            f"{name!r} is a keyword of Verilog or SystemVerilog: name the module {name}_core, say"
        )
    return to_verilog(AxiCore(component(engine)), name)


def to_verilog(top: wiring.Component, name: str) -> str:
    """A component as Verilog-2005, with a `clk` and a synchronous `rst`."""
    platform = SimpleNamespace(dsp_module=f"{name}_dsp")
    sources = {
        "design.il": rtlil.convert(top, name, platform, emit_src=False).encode(),
        "dsp.il": rtlil.convert(Dsp(), platform.dsp_module, emit_src=False).encode(),
    }
    text = yosys_output(EXPORT, sources, "design.v").decode()
    quiet = "".join(f"/* verilator lint_off {warning} */\n" for warning in YOSYS_HABITS)
    modules = text[text.index("module ") :]
    return f"/* verilator lint_save */\n{quiet}{modules}/* verilator lint_restore */\n"
