"""Pipelines that carry several nodes side by side in each beat."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from bitpond.model.engines.memory import address_bits

from .memory import ram
from .pipeline import counter, handshake, staged

TAG = data.StructLayout({"valid": 1, "ends_frame": 1, "ends_segment": 1, "ends_sequence": 1})
"""Travels with each beat. The last three say what the beat's *frame* does, or that it ends it."""
PICK_WAYS = 16


def later(m: Module, tag: Any, clocks: int = 1) -> Any:
    """A tag, some clocks later."""
    for _ in range(clocks):
        register = Signal(TAG, name="tag")
        m.d.sync += register.eq(tag)
        tag = register
    return tag


def with_past(m: Module, values: Sequence[Value], count: int, tag: Any) -> list[Value]:
    """A beat's values, after the `count` that came before them in the sequence, or zeros."""
    past = [Signal(values[0].shape(), name="past") for _ in range(count)]
    known = [*past, *values]
    with m.If(tag.valid):
        restart = tag.ends_frame & tag.ends_sequence
        m.d.sync += [
            p.eq(Mux(restart, 0, v)) for p, v in zip(past, known[len(values) :], strict=True)
        ]
    return known


def pair_sums(terms: Sequence[Value]) -> list[Value]:
    """One level of an adder tree."""
    return [sum(terms[n + 1 : n + 2], terms[n]) for n in range(0, len(terms), 2)]


def lanes_of(row: Value, bits: int) -> list[Value]:
    """A wide word as signed values."""
    return [row[at : at + bits].as_signed() for at in range(0, len(row), bits)]


def table(
    m: Module, name: str, width: int, words: Sequence[int], address: Value, style: str = "auto"
) -> Value:
    """A word of a ROM, a clock after its address."""
    contents = [word % (1 << width) for word in words]
    m.submodules[name] = memory = ram(width, len(words), contents, ram_style=style)
    port = memory.read_port()
    m.d.comb += port.addr.eq(address)
    return Value.cast(port.data)


def stored(m: Module, name: str, depth: int, row: Value, write: Value, wanted: Value) -> Value:
    """Rows are written in turn, round and round. Returns row `wanted`, a clock later."""
    if depth == 1:
        register = Signal(len(row), name=name, reset_less=True)
        with m.If(write):
            m.d.sync += register.eq(row)
        return register
    m.submodules[name] = memory = ram(len(row), depth)
    reader, writer = memory.read_port(), memory.write_port()
    m.d.comb += [writer.addr.eq(counter(m, depth, write)[0]), writer.data.eq(row)]
    m.d.comb += [writer.en.eq(write), reader.addr.eq(wanted)]
    return Value.cast(reader.data)


def latest(m: Module, values: Sequence[Value], valid: Value, nodes: int, node: Value) -> Value:
    """One node's last value: a clock after a steady `node` with one lane, and else 4."""
    lanes, bits = len(values), len(values[0])
    if lanes == 1:
        return stored(m, "latest", nodes, values[0], valid, node)
    lane_bits = address_bits(lanes)
    places = [n // lanes << lane_bits | n % lanes for n in range(nodes)]
    place = table(m, "places", lane_bits + address_bits(nodes // lanes), places, node)
    row, lane = stored(m, "latest", nodes // lanes, Cat(values), valid, place[lane_bits:]), place
    for _ in range(2):
        ways = 1 << address_bits(PICK_WAYS if len(row) == lanes * bits else len(row) // bits)
        lane = staged(m, lane[:lane_bits])
        parts = (row[at : at + ways * bits] for at in range(0, len(row), ways * bits))
        row = staged(m, Cat(part.word_select(lane[: address_bits(ways)], bits) for part in parts))
        lane = lane[address_bits(ways) :]
    return row


def gathered(m: Module, source: Any, word: Value, count: int) -> Any:
    """A stream of `count` words at a time, the first lowest, from one that has them singly."""
    sink = handshake(len(word) * count).create()
    taken = source.valid & source.ready
    m.d.comb += source.ready.eq(~sink.valid)
    m.d.sync += sink.valid.eq(taken & counter(m, count, taken)[1] | sink.valid & ~sink.ready)
    words = Signal.like(sink.p, reset_less=True)
    with m.If(taken):
        m.d.sync += words.eq(Cat(words[len(word) :], word))
    m.d.comb += sink.p.eq(words)
    return sink
