"""A queue whose writer never has to wait."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import flow, handshake
from bitpond.model.engines.parallel.engine import QUEUE_SLACK


class Queue(wiring.Component):
    """While there is `room`, a place may be booked with `book`, and be filled at any later clock.

    A word is on `o` two clocks after it was on `i`. `empty` counts booked places as words.
    """

    i: Any
    o: Any
    book: Signal
    room: Signal
    empty: Signal

    def __init__(self, width: int, depth: int) -> None:
        self._depth = depth
        ports = {"i": In(flow(width)), "o": Out(handshake(width))}
        super().__init__(ports | {"book": In(1), "room": Out(1, init=1), "empty": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = words = ram(len(self.i.data), self._depth)
        write, read = words.write_port(), words.read_port(domain="comb")
        booked, level = (Signal(range(self._depth), name=name) for name in ("booked", "level"))
        head = Signal.like(self.i.data, reset_less=True)
        m.d.comb += [
            write.en.eq(self.i.valid),
            write.data.eq(self.i.data),
            self.o.p.eq(head),
            self.empty.eq((booked == read.addr) & ~self.o.valid),
        ]
        m.d.sync += [level.eq(booked - read.addr), self.room.eq(level < self._depth - QUEUE_SLACK)]
        with m.If(self.book):
            m.d.sync += booked.eq(booked + 1)
        with m.If(self.i.valid):
            m.d.sync += write.addr.eq(write.addr + 1)
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(stored := write.addr != read.addr), head.eq(read.data)]
            with m.If(stored):
                m.d.sync += read.addr.eq(read.addr + 1)
        return m
