"""Verilog, compiled to machine code through Yosys and LLVM. It needs no compiler on the system."""

import ctypes
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from bitpond.hdl.export.tools import yosys_output
from bitpond.model import ToolError

from .llvm_ir import CELLS, Bits, Translation

Tick = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_CONTENTS = re.compile(
    rb"initial begin\n +(\S+?) ?\[0\] = (\d+)'h\w+;\n(?: +\1 ?\[\d+\] = \2'h\w+;\n)+ +end\b"
)


class Circuit:
    """The top module of some Verilog, with one clock, `clk`.

    `pins` holds the named inputs, then the named outputs; a port named in `word_bits` has a pin
    for each of its words. `tick(state, pins)` takes both arrays'
    addresses and runs one cycle. With `probe`, every named wire follows the outputs in `pins`, 64
    bits at a time, and `wires` gives the name and width of each such pin.
    """

    def __init__(
        self,
        verilog: bytes,
        inputs: Sequence[str],
        outputs: Sequence[str],
        *,
        word_bits: Mapping[str, int] | None = None,
        probe: bool = False,
    ) -> None:
        netlist = _netlist(verilog)
        if missing := [name for name in ("clk", *inputs, *outputs) if name not in netlist["ports"]]:
            raise ToolError(f"the Verilog's top module has no port named {missing[0]}")
        ports = {name: port["bits"] for name, port in netlist["ports"].items()}
        self.widths = {name: len(bits) for name, bits in ports.items()}

        def pins(names: Sequence[str]) -> list[Bits]:
            sizes = {name: (word_bits or {}).get(name, self.widths[name]) for name in names}
            return [
                ports[n][at : at + size]
                for n, size in sizes.items()
                for at in range(0, self.widths[n], size)
            ]

        probes: dict[str, Bits] = {
            name + f"_from{low}" * (len(net["bits"]) > 64): net["bits"][low : low + 64]
            for name, net in netlist["netnames"].items()
            for low in range(0, len(net["bits"]), 64)
            if probe and not net["hide_name"] and not name.startswith("_") and name != "clk"
        }
        watched = [*pins(outputs), *probes.values()]
        translation = Translation(netlist, ports["clk"], pins(inputs), watched)
        self.wires = {name: len(bits) for name, bits in probes.items()}
        self.pins = np.zeros(len(pins(inputs)) + len(watched), np.int64)
        self.state = np.frombuffer(translation.state + bytes(8), np.int64).copy()
        self._engine = _compile(str(translation.module))
        self.tick = Tick(self._engine.get_function_address("tick"))

    def step(self) -> None:
        """Run one cycle from Python."""
        self.tick(self.state.ctypes.data, self.pins.ctypes.data)


def _netlist(verilog: bytes) -> dict[str, Any]:
    others = "t:$* " + " ".join(f"t:${kind} %d" for kind in CELLS)
    script = (
        "read_verilog -noblackbox design.v; hierarchy -check -auto-top; proc -norom; "
        "setattr -mod -unset keep_hierarchy; flatten -noscopeinfo; opt_expr; opt_clean; "
        f"memory_collect; async2sync; dffunmap; pmuxtree; techmap {others}; "
        "opt_expr; opt_clean; write_json design.json"
    )
    modules = json.loads(yosys_output(script, _sources(verilog), "design.json"))["modules"].values()
    for module in modules:
        if "top" in module["attributes"]:
            return dict(module)
    raise ToolError("the Verilog holds no module")


def _sources(verilog: bytes) -> dict[str, bytes]:
    """Yosys takes quadratic time over a memory's initial assignments, and none over a file."""
    files = {}

    def moved(block: re.Match[bytes]) -> bytes:
        name = b"contents%d.hex" % block.start()
        words = re.findall(rb"\[(\d+)\] = \d+'h(\w+);", block[0])
        files[name.decode()] = b"".join(b"@%x %s\n" % (int(n), w) for n, w in words)
        return b'initial $readmemh("%s", %s );' % (name, block[1]) + b"\n" * block[0].count(b"\n")

    return {"design.v": _CONTENTS.sub(moved, verilog.replace(b"\r\n", b"\n")), **files}


def _compile(source: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=1, jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(source), machine)
    engine.finalize_object()
    return engine
