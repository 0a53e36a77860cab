"""A scheduled graph as logic: a register for every operation, and for every tap."""

from collections import defaultdict
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import DSP_BITS, MULTIPLY_LATENCY, flow, multiply, staged
from bitpond.model.engines.memory import WORD_BITS, address_bits
from bitpond.model.engines.parallel import graph
from bitpond.model.engines.parallel.engine import ParallelForecaster
from bitpond.model.engines.parallel.schedule import Tap, resolved

from .streams import ones
from .strobes import Strobe, Strobes, countdown


class Datapath(wiring.Component):
    """Takes `words` whenever it is told to `begin`, which must be no more than once a period.

    It never stalls. `outputs` follow one clock more than the engine's stages later, and `fed_back`
    holds the free-running inputs from the clock after that.
    """

    begin: Signal
    ends_sequence: Signal
    words: Signal
    outputs: Any
    states: Any
    fed_back: list[Signal]

    def __init__(self, engine: ParallelForecaster) -> None:
        self._engine, ports = engine, engine.ports
        super().__init__(
            {
                "begin": In(1),
                "ends_sequence": In(1),
                "words": In(ports.input_words * ports.input_bits),
                "outputs": Out(flow(ports.output_words * ports.output_bits)),
                "states": Out(flow(ports.states * WORD_BITS)),
                "fed_back": Out(ports.input_bits).array(len(engine.free_running)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        engine, schedule, taps = self._engine, self._engine.schedule, self._engine.taps(states=True)
        strobes, period = Strobes(), schedule.period
        held = {tap: _holder(tap) for each in taps.of.values() for tap in each}
        loads: dict[int, list[Any]] = defaultdict(list)
        shifts: dict[int, list[Any]] = defaultdict(list)

        def read(word: graph.Word, stage: int) -> Value:
            word = resolved(word)
            value = held[taps.find(word, stage)]
            return _shifted(value, word.drop, word.shift)

        for place, (op, (own, *others)) in enumerate(taps.of.items()):
            start = schedule.starts[op]
            if isinstance(op, graph.Input):
                loads[-1].append(held[own].eq(self.words.word_select(op.index, op.bits)))
            elif not isinstance(op, graph.Constant):
                operands = [read(*each) for each in schedule.reads(op)]
                result = _result(m, f"op{place}", op, operands, strobes, start)
                loads[start + op.latency - 1].append(held[own].eq(result))
            for tap in others:
                assert tap.source
                word, rows = held[tap.source], tap.lag - tap.source.lag
                if rows:
                    word = _line(m, word, rows - 1, strobes[tap.loaded]) if rows > 1 else word
                    shifts[tap.loaded].append((held[tap], word))
                else:
                    loads[tap.loaded].append(held[tap].eq(word))
        for stage, statements in loads.items():
            # At a row a clock, nothing needs to be held.
            with m.If(1 if period == 1 else self.begin if stage < 0 else strobes[stage].valid):
                m.d.sync += statements
        for stage, pairs in shifts.items():
            with m.If(strobes[stage].cleared):  # first, so that no gate lies in this far-flung path
                m.d.sync += [lagged.eq(0) for lagged, _ in pairs]
            with m.Elif(strobes[stage].moved):
                m.d.sync += [lagged.eq(source) for lagged, source in pairs]

        for port, words, stage in [
            (self.outputs, engine.graph.outputs, engine.stages),
            (self.states, engine.graph.states, engine.states_stage),
        ]:
            bits = len(port.data) // len(words)
            m.d.comb += port.valid.eq(strobes[stage].valid)
            m.d.comb += port.data.eq(Cat(_extended(read(word, stage), bits) for word in words))
        for port, last in zip(self.fed_back, engine.free_running.values(), strict=True):
            m.d.comb += port.eq(read(last, engine.stages))
        strobes.drive(m, self.begin, self.ends_sequence, period)
        return m


def _holder(tap: Tap) -> Value:
    op, shape = tap.op, Shape(tap.op.bits, tap.op.low < 0)
    if isinstance(op, graph.Constant) and not tap.source:
        return Const(op.low, shape)
    return Signal(
        shape, name=type(op).__name__.lower() + "_late" * bool(tap.source), reset_less=True
    )


def _shifted(value: Value, drop: int, shift: int) -> Value:
    if drop:
        value = value.shift_right(drop) if drop < len(value) or value.shape().signed else Const(0)
    return value.shift_left(shift) if shift else value


def _extended(value: Value, bits: int) -> Value:
    sign = value[-1] if value.shape().signed else Const(0)
    return Cat(value, sign.replicate(max(bits - len(value), 0)))[:bits]


def _result(
    m: Module, name: str, op: graph.Op, operands: list[Value], strobes: Strobes, start: int
) -> Value:
    """What an operation's register takes, in its last clock."""
    match op, operands:
        case graph.Add(), [a, b]:
            return a - b if op.subtract else a + b
        case graph.Clip(), [word]:
            return _clip(word, op)
        case graph.Select(), [condition, then, otherwise]:
            return Mux(condition, then, otherwise)
        case graph.Table(), [word]:
            return staged(m, _entry(m, word, op), op.latency - 1)
        case graph.Multiply(), [a, b]:
            return multiply(m, name, a, b)
        case graph.Root(), [word]:
            return _root(m, word, op.bits)
        case graph.Dot(), _:
            return _dot(m, name, op, operands, [strobes[start + k].valid for k in range(op.busy)])
    assert isinstance(op, graph.Streams)
    return ones(m, op, operands, strobes, start)


def _clip(word: Value, op: graph.Clip) -> Value:
    sign, size = word[-1] if word.shape().signed else Const(0), op.bits - (op.low < 0)
    folded = word.as_unsigned() ^ sign.replicate(len(word))
    over = folded[size:].any()
    if op.fold:
        return folded[:size] | over.replicate(size)
    return Cat(Mux(over, (~sign).replicate(size), word[:size]), sign)


def _entry(m: Module, word: Value, op: graph.Table) -> Value:
    bits, low = op.operands[0].bits, op.operands[0].low
    contents = np.roll(np.pad(op.values, (0, (1 << bits) - len(op.values)), "edge"), low)
    style = {} if op.in_ram else {"rom_style": "logic"}
    table = Memory(
        shape=Shape(op.bits, op.low < 0), depth=1 << bits, init=contents.tolist(), attrs=style
    )
    m.submodules += table
    port = table.read_port(domain="comb")
    m.d.comb += port.addr.eq(word)
    return port.data


def _root(m: Module, word: Value, bits: int) -> Value:
    """Two bits come down in each clock, and the root gains one."""
    left, rest, root = _extended(word, 2 * bits), Value.cast(Cat()), Value.cast(Cat())
    for step in range(bits):
        if step:
            left, rest, root = (staged(m, value) for value in (left, rest, root))
        rest, left = Cat(left[-2:], rest), left[:-2]
        trial = rest - Cat(Const(1, 2), root)
        rest, root = Mux(trial[-1], rest, trial)[: step + 2], Cat(~trial[-1], root)
    return root


def _dot(m: Module, name: str, op: graph.Dot, operands: list[Value], turns: list[Signal]) -> Value:
    def chosen(words: list[Value]) -> Value:
        gated = (Mux(turn, _extended(w, DSP_BITS), 0) for turn, w in zip(turns, words, strict=True))
        parts = list(gated)
        while len(parts) > 1:
            parts = [reduce(or_, parts[n : n + 8]) for n in range(0, len(parts), 8)]
        return staged(m, parts[0].as_signed())

    weights: list[Value] = [Const(weight, signed(DSP_BITS)) for weight in op.weights]
    product = multiply(m, name, chosen(operands), chosen(weights))
    product = staged(m, product)
    total = Signal(signed(op.bits + 1), reset_less=True)
    m.d.sync += total.eq(Mux(staged(m, turns[0], MULTIPLY_LATENCY + 2), product, total + product))
    return total


def _line(m: Module, word: Value, rows: int, strobe: Strobe) -> Value:
    """A word as it was so many rows ago, from a circular buffer."""
    m.submodules += (line := ram(word.shape(), 1 << address_bits(rows + 1)))
    write, read = line.write_port(), line.read_port(domain="comb")
    oldest = Signal(word.shape(), reset_less=True)
    m.d.comb += [
        write.en.eq(strobe.moved),
        write.data.eq(word),
        read.addr.eq(write.addr - rows + 1),
    ]
    with m.If(strobe.moved):
        m.d.sync += [write.addr.eq(write.addr + 1), oldest.eq(read.data)]
    return Mux(countdown(m, strobe.cleared, rows, strobe.moved), oldest, 0)
