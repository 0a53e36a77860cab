"""The compiled simulator against Icarus, on every operator that it translates."""

import subprocess

import numpy as np
import pytest

from bitpond.model import ToolError
from bitpond.sim.compiler.circuit import Circuit

EXPRESSIONS = [
    *(
        f"a {op} b"
        for op in ["+", "-", "*", "&", "|", "^", "~^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
    ),
    *(f"sa {op} sb" for op in ["+", "-", "*", "<", "<=", ">", ">=", "=="]),
    *(f"{x} {op} b[4:0]" for op in ("<<", ">>", ">>>") for x in ("a", "sa")),
    *(f"{op}a[2:0]" for op in ["~", "-", "!", "&", "|", "^", "~^"]),
    "a[0] ? sa : sb",
    "a[b[1:0] +: 4]",
    "{a[0], {3{b[2]}}, 2'b10, a[7:5], b[1], b[3]}",
    "({80{a[1:0]}} * b) >> 150",
    "memory[b[2:0]]",
    "held",
]
VERILOG = f"""module top(input clk, input [11:0] a, input [6:0] b,
  output [19:0] {", ".join(f"y{n}" for n in range(len(EXPRESSIONS)))});
  wire signed [11:0] sa = a;
  wire signed [6:0] sb = b;
  reg [11:0] memory [0:7], held = 77;
  integer n;
  initial for (n = 0; n < 8; n = n + 1) memory[n] = n * 3;
  always @(posedge clk) begin
    if (a[0]) memory[a[3:1]][7:0] <= a[11:4];
    case (b[1:0]) 0: held <= a; 1: held <= held + 1; 2: held <= memory[a[3:1]]; endcase
  end
  {" ".join(f"assign y{n} = {e};" for n, e in enumerate(EXPRESSIONS))}
endmodule
"""


def test_every_operator_agrees_with_icarus(tmp_path):
    names = [f"y{n}" for n in range(len(EXPRESSIONS))]
    inputs = np.random.default_rng(0).integers(0, [4096, 128], (300, 2))
    inputs[::7, 0] = inputs[::7, 1]
    show = f'$display("{" %0d" * len(names)}", {", ".join(f"dut.{y}" for y in names)});'
    steps = "".join(f"a = {a}; b = {b}; #1 {show} clk = 1; #1 clk = 0;\n" for a, b in inputs)
    bench = (
        "module bench; reg clk = 0; reg [11:0] a; reg [6:0] b; top dut(.clk(clk), .a(a), .b(b));"
    )
    (tmp_path / "all.v").write_text(f"{VERILOG}{bench} initial begin {steps} end endmodule")
    subprocess.run(["iverilog", "all.v"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).splitlines()

    circuit = Circuit(VERILOG.encode(), ["a", "b"], names)
    for row, line in zip(inputs, printed, strict=True):
        circuit.pins[:2] = row
        circuit.step()
        got = dict(zip(EXPRESSIONS, (circuit.pins[2:] % 2**20).tolist(), strict=True))
        assert got == dict(zip(EXPRESSIONS, map(int, line.split()), strict=True))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("assign y = ~(y & a);", "combinational loop"),
        ("reg r; always @(negedge clk) r <= a; assign y = r;", "rising edge"),
        ("assign y = ;", "syntax error"),
    ],
)
def test_what_it_cannot_simulate_is_refused(body, complaint):
    with pytest.raises(ToolError, match=complaint):
        Circuit(f"module top(input clk, a, output y); {body} endmodule".encode(), ["a"], ["y"])
