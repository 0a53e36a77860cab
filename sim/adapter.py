"""Giving a core that has a bus or `s_axis_tlast` the plain ports that the test benches drive."""

import re
from typing import Any

from bitpond.hdl.bus.bridges import BRIDGES
from bitpond.model import Engine, Mark

TLAST = "s_axis_tlast"
_BUS_PORTS = (*(f"{bridge.prefix}_" for bridge in BRIDGES.values()), "irq")
_MODULE = re.compile(r"^\s*module\s+(\w+)([^;]*);", re.MULTILINE)
_PORT = re.compile(r"\b(input|output)\s+(?:wire\s+|reg\s+)?(\[\d+:0\] *)?(\w+)")
_ENDINGS = """\
  // Three sequences in four end by tlast, which comes with a row's last transfer alone.
  reg [31:0] beat = 0;
  reg [1:0] sequences = 0;
  wire ends_row = beat == {last}, by_tlast = s_axis_tuser[{bit}] && sequences != 3;
  always @(posedge clk)
    if (rst) beat <= 0;
    else if (s_axis_tvalid && s_axis_tready) begin
      beat <= ends_row ? 0 : beat + 1;
      sequences <= sequences + (ends_row && s_axis_tuser[{bit}]);
    end
"""


def ports_of(verilog: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """The first module's name, and each of its ports' direction and range."""
    if not (found := _MODULE.search(verilog)):
        return "", {}
    names, end = set(re.findall(r"\w+", found[2])), verilog.find("endmodule", found.end())
    declared = _PORT.findall(verilog, found.start(), end)
    return found[1], {name: (way, bits) for way, bits, name in declared if name in names}


def adapted(verilog: bytes, engine: Engine[Any]) -> bytes:
    """Some Verilog, after its adapter."""
    return adapter(verilog.decode(errors="replace"), engine, "bench_adapter").encode() + verilog


def adapter(verilog: str, engine: Engine[Any], name: str) -> str:
    """A module around the first one in `verilog`, or nothing if that needs none. A bus idles."""
    module, ports = ports_of(verilog)
    plain = [port for port in ports if port != TLAST and not port.startswith(_BUS_PORTS)]
    if len(plain) == len(ports):
        return ""
    wires, logic = {port: port for port in plain}, ""
    for port, (way, bits) in ports.items():
        width = int(bits[1:].split(":")[0]) + 1 if bits else 1
        wires.setdefault(port, f"{width}'d0" if way == "input" else "")
    if TLAST in ports:
        beats, bit = (
            engine.ports.input_words // engine.beat_words,
            Mark.END_SEQUENCE.bit_length() - 1,
        )
        logic = _ENDINGS.format(last=beats - 1, bit=bit)
        wires |= {
            TLAST: "by_tlast && ends_row",
            "s_axis_tuser": f"s_axis_tuser ^ by_tlast << {bit}",
        }
    declared = ",\n".join("    {} {}{}".format(*ports[port], port) for port in plain)
    joined = ",\n".join(f"      .{port}({wire})" for port, wire in wires.items())
    return f"module {name} (\n{declared}\n);\n{logic}  {module} core (\n{joined}\n  );\nendmodule\n"
