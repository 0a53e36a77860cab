"""Lets a slow link show that a core runs at full speed."""

from amaranth import Cat, Module, Signal, Value, signed

from bitpond.hdl.base.pipeline import piped, staged
from bitpond.hdl.core import CoreHardware
from bitpond.model.engines.parallel.engine import BURST_DEPTH

from .queue import Queue


class Burst(CoreHardware):
    """A core between two queues. Its bus has one word, whatever the address.

    Writing n - 1 holds the next n rows back until all have come, and then lets them through at
    once. Reading gives the clocks for which the core has been busy since.
    """

    def __init__(self, core: CoreHardware) -> None:
        super().__init__(core.engine)
        self._core = core

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.rows = rows = Queue(len(self.i.p.data) + 2, BURST_DEPTH)
        m.submodules.answers = answers = Queue(len(self.o.p.data), BURST_DEPTH)
        awaited = Signal(signed(BURST_DEPTH.bit_length()), init=-1)
        released = awaited[-1]

        def carried(row: CoreHardware) -> Value:
            return Cat(row.i.p.data, row.i.p.marks.end_sequence, row.i.p.marks.feed_back)

        for queue, source, data in [
            (rows, self.i, carried(self)),
            (answers, core.o, core.o.p.data),
        ]:
            m.d.comb += [
                source.ready.eq(queue.room),
                queue.book.eq(source.valid & queue.room),
                queue.i.valid.eq(queue.book),
                queue.i.data.eq(data),
            ]
        busy, clocks = staged(m, core.i.valid | ~core.idle), self.bus.r_data
        sent = piped(m, answers.o, answers.o.p)  # block RAM is too slow to drive the link's logic
        empty = rows.empty & core.idle & answers.empty & ~sent.valid
        m.d.comb += [
            core.i.valid.eq(rows.o.valid & released),
            rows.o.ready.eq(core.i.ready & released),
            carried(core).eq(rows.o.p),
            self.o.valid.eq(sent.valid),
            self.o.p.data.eq(sent.p),
            self.o.p.last.eq(1),
            sent.ready.eq(self.o.ready),
            self.idle.eq(staged(m, empty) & ~staged(m, rows.book)),
        ]
        with m.If(rows.book & ~released):
            m.d.sync += awaited.eq(awaited - 1)
        with m.If(busy):
            m.d.sync += clocks.eq(clocks + 1)
        with m.If(self.bus.write):
            m.d.sync += [awaited.eq(self.bus.w_data), clocks.eq(0)]
        return m
