"""Sharing a core between its streams and a processor, a whole row at a time."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter
from bitpond.hdl.control import Control


class Switch(wiring.Component):
    """The core takes rows from `pushed` while `push`, else from `i`, and gives them to `popped`
    while `pop`, else to `o`. It adds no latency.

    A side changes hands only between rows, and never takes back a word that it has offered. Since
    even a gapless stream is stopped so, it cannot starve accesses to memory: those may be made
    while `idle`. Nothing moves while `resetting`, and the rest of a row that this cut off in `i`
    is dropped, so that the stream stays in step.
    """

    i: Any
    o: Any
    pushed: Any
    popped: Any
    push: Signal
    pop: Signal
    resetting: Signal
    idle: Signal

    def __init__(self, control: Control) -> None:
        self._control, members = control, control.signature.members
        super().__init__(
            {"i": members["i"], "pushed": members["i"], "o": members["o"], "popped": members["o"]}
            | {"push": In(1), "pop": In(1), "resetting": In(1), "idle": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._inputs(m)
        self._outputs(m)
        return m

    def _inputs(self, m: Module) -> None:
        engine, sink, stream = self._control.engine, self._control.i, self.i
        beats, running = engine.ports.input_words // engine.beat_words, ~self.resetting
        pushing, dropping = Signal(), Signal()
        streaming = running & ~pushing & ~dropping
        m.d.comb += [
            sink.valid.eq(streaming & stream.valid | running & pushing & self.pushed.valid),
            sink.p.eq(Mux(pushing, self.pushed.p, stream.p)),
            stream.ready.eq(streaming & sink.ready | running & dropping),
            self.pushed.ready.eq(running & pushing & sink.ready),
        ]
        streamed, ends_row = counter(m, beats, stream.valid & stream.ready)
        with m.If(self.resetting):
            m.d.sync += dropping.eq(streamed != 0)
        with m.Elif(stream.valid & ends_row):
            m.d.sync += dropping.eq(0)

        beat, last = counter(m, beats, sink.valid & sink.ready, clear=self.resetting)
        with m.If(Mux(sink.valid, sink.ready & last, beat == 0)):
            m.d.sync += pushing.eq(self.push)
        quiet = self._control.idle & ~sink.valid & (beat == 0)
        m.d.comb += self.idle.eq(running & pushing & quiet)

    def _outputs(self, m: Module) -> None:
        source, popping, within_row = self._control.o, Signal(), Signal()
        offered = source.valid & ~self.resetting
        m.d.comb += [
            self.o.valid.eq(offered & ~popping),
            self.popped.valid.eq(offered & popping),
            self.o.p.eq(source.p),
            self.popped.p.eq(source.p),
            source.ready.eq(Mux(popping, self.popped.ready, self.o.ready)),
        ]
        with m.If(self.resetting):
            m.d.sync += within_row.eq(0)
        with m.Elif(offered & source.ready):
            m.d.sync += within_row.eq(~source.p.last)
        with m.If(Mux(offered, source.ready & source.p.last, ~within_row)):
            m.d.sync += popping.eq(self.pop)
