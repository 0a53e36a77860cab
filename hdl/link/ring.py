"""The link's buffers."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import BYTES, flow
from bitpond.model.protocol import (
    OFFSET_BITS,
)


class Ring(wiring.Component):
    """A circular buffer, addressed by stream offset, that fits a single-port RAM.

    `write` appends at `head`. `o` gives the bytes from `tail` up to `limit`, one in 4 clocks at
    most. `move_head` and `move_tail` set those pointers to `new_head` and `new_tail`.
    """

    write: Any
    o: Any
    head: Signal
    tail: Signal
    limit: Signal
    move_head: Signal
    move_tail: Signal
    new_head: Signal
    new_tail: Signal

    def __init__(self, size: int, ram_style: str, offset_bits: int = OFFSET_BITS) -> None:
        self._size, self._ram_style = size, ram_style
        super().__init__(
            {"write": In(flow(8)), "o": Out(BYTES), "move_head": In(1), "move_tail": In(1)}
            | dict.fromkeys(["limit", "new_head", "new_tail"], In(offset_bits))
            | dict.fromkeys(["head", "tail"], Out(offset_bits))
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.scratch = memory = ram(8, self._size, ram_style=self._ram_style)
        reader, writer = memory.read_port(), memory.write_port()
        address = Mux(self.write.valid, self.head, self.tail)
        m.d.comb += [reader.addr.eq(address), reader.en.eq(~self.write.valid)]
        m.d.comb += [writer.addr.eq(address), writer.en.eq(self.write.valid)]
        m.d.comb += writer.data.eq(self.write.data)
        with m.If(self.move_head):
            m.d.sync += self.head.eq(self.new_head)
        with m.Elif(self.write.valid):
            m.d.sync += self.head.eq(self.head + 1)

        fetched, taken = Signal(), Signal()
        m.d.sync += taken.eq(self.o.valid & self.o.ready)
        busy = self.write.valid | self.o.valid | fetched | taken
        m.d.sync += fetched.eq(~busy & (self.tail != self.limit))
        with m.If(fetched):
            m.d.sync += [self.o.valid.eq(1), self.o.p.eq(reader.data)]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.move_tail):
            m.d.sync += self.tail.eq(self.new_tail)
            m.d.sync += [fetched.eq(0), taken.eq(0), self.o.valid.eq(0)]
        with m.Elif(taken):
            m.d.sync += self.tail.eq(self.tail + 1)
        return m
