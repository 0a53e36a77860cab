"""A Yosys netlist as one LLVM function, `tick(state, pins)`, that simulates a clock cycle.

LLVM has integers of any width, so each word-level cell becomes an instruction or two. `tick` reads
the inputs from `pins`, writes the outputs there as they stand before the rising edge, and then
moves every register and memory in `state` past the edge. Undefined bits read as 0.
"""

from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any, TypeAlias

from llvmlite import ir

from bitpond.model import ToolError

Bits: TypeAlias = Sequence[int | str]
Cell: TypeAlias = dict[str, Any]

ARITHMETIC = {"and": "and_", "or": "or_", "xor": "xor", "add": "add", "sub": "sub", "mul": "mul"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SHIFTS = ("shl", "sshl", "shr", "sshr")
LOGIC = ("logic_not", "logic_and", "logic_or", "reduce_or", "reduce_bool", "reduce_and")
OTHERS = ("reduce_xor", "not", "xnor", "mux", "dff", "mem_v2")
CELLS = (*ARITHMETIC, *COMPARISONS, *SHIFTS, *LOGIC, *OTHERS)
"""The cell types that are translated. Yosys must break the others down into gates."""


class Translation:
    """The IR `module` for a flat netlist, and the bytes of its `state` at power-up.

    Each of `inputs`, then each of `outputs`, takes one 64-bit pin. Outputs are sign-extended,
    unless they are one bit wide.
    """

    def __init__(
        self, netlist: dict[str, Any], clock: Bits, inputs: list[Bits], outputs: list[Bits]
    ) -> None:
        self.module, self.state = ir.Module(), bytearray()
        signature = ir.FunctionType(ir.VoidType(), [ir.PointerType()] * 2)
        function = ir.Function(self.module, signature, "tick")
        self._state, pins = function.args
        for argument in function.args:
            argument.add_attribute("noalias")
        self._b = b = ir.IRBuilder(function.append_basic_block())
        self._clock = clock
        self._drivers: dict[int | str, tuple[Any, int]] = {}
        self._at_edge: list[Callable[[], None]] = []
        self._initial = {
            bit: level
            for net in netlist["netnames"].values()
            for bit, level in zip(
                net["bits"], net["attributes"].get("init", "")[::-1], strict=False
            )
        }

        for index, bits in enumerate(inputs):
            self._define(bits, b.load(self._place(pins, 8 * index), typ=ir.IntType(64)))
        for cell in _in_order(list(netlist["cells"].values())):
            self._translate(cell)
        for index, bits in enumerate(outputs, len(inputs)):
            b.store(self._value(bits, 64, signed=len(bits) > 1), self._place(pins, 8 * index))
        for action in self._at_edge:
            action()
        b.ret_void()

    def _place(self, base: Any, offset: Any) -> Any:
        offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
        return self._b.gep(base, [offset], source_etype=ir.IntType(8))

    def _define(self, bits: Bits, value: Any) -> None:
        value = self._resized(value, len(bits))
        self._drivers.update({bit: (value, index) for index, bit in enumerate(bits)})

    def _resized(self, value: Any, width: int, signed: bool = False) -> Any:
        b = self._b
        resize = b.trunc if width < value.type.width else b.sext if signed else b.zext
        return resize(value, ir.IntType(width))

    def _value(self, bits: Bits, width: int = 0, signed: bool = False) -> Any:
        """Gather some bits, each run of neighbours or of repeats in one go."""
        b, word = self._b, ir.IntType(max(len(bits), 1))
        value = word(sum(1 << at for at, bit in enumerate(bits) if bit == "1"))
        at = 0
        while at < len(bits):
            if bits[at] not in self._drivers:
                at += 1
                continue
            source, first = self._drivers[bits[at]]
            end = at + 1
            while end < len(bits) and self._follows(bits[end], source, first + end - at):
                end += 1
            part = self._resized(b.lshr(source, source.type(first)) if first else source, end - at)
            end += len(list(next(groupby(bits[end - 1 :]))[1])) - 1
            part = self._resized(self._resized(part, end - at, signed=True), word.width)
            value = part if end - at == word.width else b.or_(value, b.shl(part, word(at)))
            at = end
        return self._resized(value, width or word.width, signed)

    def _follows(self, bit: int | str, source: Any, index: int) -> bool:
        driver = self._drivers.get(bit)
        return driver is not None and driver[0] is source and driver[1] == index

    def _translate(self, cell: Cell) -> None:
        kind, ports = cell["type"].strip("$_").lower(), cell["connections"]
        if kind not in CELLS:
            raise ToolError(f"the compiled simulator cannot run a {cell['type']} cell")
        if kind == "dff":
            self._register(cell)
        elif kind == "mem_v2":
            self._memory(cell)
        else:
            signed = bool(int(cell["parameters"].get("A_SIGNED", "0"), 2))
            self._define(ports["Y"], self._operation(kind, ports, signed))

    def _operation(self, kind: str, ports: dict[str, Bits], signed: bool) -> Any:
        b, x, y, width = self._b, ports["A"], ports.get("B", []), len(ports["Y"])
        if kind in ARITHMETIC:
            operands = (self._value(bits, width, signed) for bits in (x, y))
            return getattr(b, ARITHMETIC[kind])(*operands)
        if kind in COMPARISONS:
            operands = (self._value(bits, max(len(x), len(y)), signed) for bits in (x, y))
            return (b.icmp_signed if signed else b.icmp_unsigned)(COMPARISONS[kind], *operands)
        if kind in SHIFTS:
            # LLVM leaves a shift by the whole width undefined, so there is a spare bit to stop at.
            width, fills = max(width, len(x)), signed and kind == "sshr"
            value = self._resized(self._value(x, width, signed), width + 1, fills)
            amount = self._value(y, max(len(y), 32))
            limit = amount.type(width)
            amount = b.select(b.icmp_unsigned("<", amount, limit), amount, limit)
            shift = b.shl if kind.endswith("l") else b.ashr if fills else b.lshr
            return shift(value, self._resized(amount, width + 1))
        if kind == "mux":
            return b.select(self._value(ports["S"]), self._value(y), self._value(x))
        if kind == "xnor":
            return b.not_(self._operation("xor", ports, signed))
        if kind == "not":
            return b.not_(self._value(x, width, signed))
        if kind == "reduce_xor":
            return self._resized(b.ctpop(self._value(x)), 1)
        if kind == "reduce_and":
            return b.not_(self._any(b.not_(self._value(x))))
        truth = self._any(self._value(x))
        if kind in ("logic_and", "logic_or"):
            return (b.and_ if kind == "logic_and" else b.or_)(truth, self._any(self._value(y)))
        return b.not_(truth) if kind == "logic_not" else truth

    def _any(self, value: Any) -> Any:
        return self._b.icmp_unsigned("!=", value, value.type(0))

    def _allocate(self, words: list[str], width: int) -> tuple[Any, Any]:
        """Room in the state for some words, given as binary text: its address, and their type."""
        size = -(-width // 64) * 8
        place = self._place(self._state, len(self.state))
        for word in words:
            self.state += int(word.replace("x", "0"), 2).to_bytes(size, "little")
        return place, ir.IntType(8 * size)

    def _check_clock(self, clocks: Bits, polarity: str) -> None:
        if any(clock != self._clock[0] for clock in clocks) or (clocks and "1" not in polarity):
            raise ToolError("the compiled simulator needs every register on clk's rising edge")

    def _register(self, cell: Cell) -> None:
        b, ports = self._b, cell["connections"]
        self._check_clock(ports["CLK"], cell["parameters"]["CLK_POLARITY"])
        initial = "".join(self._initial.get(bit, "0") for bit in reversed(ports["Q"]))
        place, word = self._allocate([initial], len(initial))
        self._define(ports["Q"], b.load(place, typ=word, align=8))
        self._at_edge.append(lambda: b.store(self._value(ports["D"], word.width), place, align=8))

    def _memory(self, cell: Cell) -> None:
        b, ports, settings = self._b, cell["connections"], cell["parameters"]
        self._check_clock(ports["WR_CLK"], settings["WR_CLK_POLARITY"])
        width, depth, offset = (int(settings[name], 2) for name in ("WIDTH", "SIZE", "OFFSET"))
        words = [settings["INIT"][at : at + width] for at in range(0, width * depth, width)]
        base, word = self._allocate([*words[::-1], "0"], width)  # the last takes stray addresses

        def split(name: str, count: int) -> list[Bits]:
            size = len(ports[name]) // max(count, 1)
            return [ports[name][n * size : (n + 1) * size] for n in range(count)]

        def place(address: Bits) -> Any:
            number = ir.IntType(64)
            row = b.sub(self._value(address, 64), number(offset))
            row = b.select(b.icmp_unsigned("<", row, number(depth)), row, number(depth))
            return self._place(base, b.mul(row, number(word.width // 8)))

        def write() -> None:
            count = len(ports["WR_CLK"])
            columns = (split(name, count) for name in ("WR_ADDR", "WR_DATA", "WR_EN"))
            for address, data, enable in zip(*columns, strict=True):
                old = b.load(target := place(address), typ=word, align=8)
                change = b.xor(old, self._value(data, word.width))
                b.store(
                    b.xor(old, b.and_(change, self._value(enable, word.width))), target, align=8
                )

        count = len(ports["RD_CLK"])
        for address, data in zip(split("RD_ADDR", count), split("RD_DATA", count), strict=True):
            self._define(data, b.load(place(address), typ=word, align=8))
        self._at_edge.append(write)


def _in_order(cells: list[Cell]) -> list[Cell]:
    """The cells, each after those whose outputs it needs within the same clock."""

    def bits(cell: Cell, *ports: str) -> list[int | str]:
        return [bit for port in ports for bit in cell["connections"].get(port, [])]

    makers = {bit: n for n, cell in enumerate(cells) for bit in bits(cell, "Y", "Q", "RD_DATA")}
    needs = {
        n: {makers[bit] for bit in bits(cell, "A", "B", "S", "RD_ADDR") if bit in makers}
        for n, cell in enumerate(cells)
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        raise ToolError("the Verilog has a combinational loop") from None
    # Depth first from each register, so that values are used soon after they are made.
    order: dict[int, None] = {}
    for root, cell in enumerate(cells):
        stack = [root, *(makers[bit] for bit in bits(cell, "D") if bit in makers)]
        while stack:
            if waiting := [n for n in needs[stack[-1]] if n not in order]:
                stack += waiting
            else:
                order[stack.pop()] = None
    return [cells[n] for n in order]
