"""The parallel engine's forecaster: the handshake round a datapath that never stalls."""

from amaranth import Module, Signal

from bitpond.hdl.core import CoreHardware
from bitpond.model.engines.parallel.engine import ParallelForecaster

from .datapath import Datapath
from .queue import Queue
from .strobes import countdown


class ParallelHardware(CoreHardware):
    """A row begins once a period has passed and its answer has a place in the queue.

    One that feeds back also waits for the answers before it. No path runs from an input to an
    output without a register.
    """

    engine: ParallelForecaster

    def __init__(self, engine: ParallelForecaster) -> None:
        super().__init__(engine, engine.ports.states)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        engine, bits = self.engine, self.engine.ports.input_bits
        m.submodules.datapath = datapath = Datapath(engine)
        m.submodules.queue = queue = Queue(len(self.o.p.data), engine.queue_depth)
        may_begin = queue.room & countdown(m, datapath.begin, engine.period - 1)
        offered, row = self.i.valid, self.i.p
        m.d.comb += [self.i.ready.eq(may_begin), self.idle.eq(queue.empty)]
        if engine.free_running:
            offered, row = Signal(), Signal.like(row, reset_less=True)
            may_begin &= ~row.marks.feed_back | countdown(m, datapath.begin, engine.stages + 1)
            taken, free = self.i.valid & self.i.ready, ~offered | may_begin
            m.d.comb += [
                self.i.ready.eq(free & countdown(m, taken, engine.period - 1)),
                self.idle.eq(queue.empty & ~offered),
            ]
            with m.If(free):
                m.d.sync += [offered.eq(taken), row.eq(self.i.p)]
        m.d.comb += [
            datapath.begin.eq(offered & may_begin),
            datapath.words.eq(row.data),
            datapath.ends_sequence.eq(row.marks.end_sequence),
            queue.book.eq(datapath.begin),
            queue.i.valid.eq(datapath.outputs.valid),
            queue.i.data.eq(datapath.outputs.data),
            queue.o.ready.eq(self.o.ready),
            self.o.valid.eq(queue.o.valid),
            self.o.p.data.eq(queue.o.p),
            self.o.p.last.eq(1),
            self.states.valid.eq(datapath.states.valid),
            self.states.data.eq(datapath.states.data),
        ]
        for channel, word in zip(engine.free_running, datapath.fed_back, strict=True):
            with m.If(row.marks.feed_back):
                m.d.comb += datapath.words.word_select(channel, bits).eq(word)
        return m
