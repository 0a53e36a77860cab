"""The classifier: states are pooled over each segment, scored, and the best class is picked."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import attach, ram
from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.hdl.core import MARKS
from bitpond.hdl.readout.dot import Dot
from bitpond.model import Classifier
from bitpond.model.core.classifier import POOLED_BITS, STEP_FEATURE
from bitpond.model.engines.serial import SerialClassifier

from .serial import SerialHardware


class Pool(wiring.Component):
    """Adds each row of `length` words to running sums, and sends the sums out on request.

    While `first`, a row replaces the sums; while `full`, it is ignored. Each clock with `scan` high
    puts the next sum on `o` a clock later. A row takes 3 clocks to settle.
    """

    i: Any
    o: Any
    first: Signal
    full: Signal
    scan: Signal
    last: Signal

    def __init__(self, length: int, sum_bits: int) -> None:
        self._length = length
        super().__init__(
            {
                "i": In(flow(signed(POOLED_BITS))),
                "o": Out(flow(signed(sum_bits))),
                "first": In(1),
                "full": In(1),
                "scan": In(1),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sums = sums = ram(self.o.data.shape(), self._length)
        reader, writer = sums.read_port(), sums.write_port()
        index, last = counter(m, self._length, self.i.valid | self.scan)
        so_far = staged(m, Mux(staged(m, self.first), 0, reader.data))
        m.d.comb += [
            self.last.eq(last),
            reader.addr.eq(index),
            writer.addr.eq(staged(m, index, 3)),
            writer.data.eq(staged(m, so_far + staged(m, self.i.data, 2))),
            writer.en.eq(history(m, self.i.valid & ~self.full, 3)[-1]),
            self.o.valid.eq(history(m, self.scan, 1)[-1]),
            self.o.data.eq(reader.data),
        ]
        return m


class ClassifierHardware(SerialHardware):
    """A row costs one reservoir step; a segment's end costs a clock per node for each class."""

    core: Classifier
    engine: SerialClassifier

    def elaborate(self, platform: object) -> Module:
        core, length = self.core, self.core.ports.states + 1
        m = self.reservoir_module()
        reservoir = self.reservoir
        m.submodules.pool = pool = Pool(length, POOLED_BITS + core.step_bits)
        m.submodules.dot = dot = Dot(pool.o.data.shape(), length, self.regions["readout"])
        attach(m, self.contents, dot, "readout")
        wiring.connect(m, pool.o, dot.i)

        taken = self.i.valid & self.i.ready
        marks: Any = Signal(MARKS)
        channel, last_channel = counter(m, core.ports.input_words, taken)
        steps, segment = Signal(core.step_bits + 1), Signal(range(core.segments))
        m.d.comb += [
            reservoir.i.p.data.eq(self.i.p.data),
            reservoir.i.p.ends_sequence.eq(self.i.p.marks.end_sequence),
            pool.i.valid.eq(reservoir.o.valid),
            pool.i.data.eq(reservoir.o.data[-POOLED_BITS:]),
            pool.first.eq(staged(m, steps == 0)),
            pool.full.eq(steps[-1]),
        ]

        scored = Signal()
        index, last_class = counter(m, core.classes, scored)
        score, best = Signal(signed(core.score_bits)), Signal(signed(core.score_bits))
        winner, better = Signal.like(index), staged(m, score > best)
        total = dot.o.p
        if core.segments > 1:
            style = "logic" if self.engine.scores_in_logic else "auto"
            m.submodules.scores = scores = ram(score.shape(), core.classes, ram_style=style)
            reader, writer = scores.read_port(), scores.write_port()
            m.d.comb += [reader.addr.eq(index), writer.addr.eq(index)]
            m.d.comb += [writer.data.eq(score), writer.en.eq(scored)]
            total += staged(m, Mux(segment == 0, 0, reader.data))
        m.d.comb += self.o.p.data.eq(score)

        with m.FSM():
            with m.State("row"):
                m.d.comb += [
                    reservoir.i.valid.eq(self.i.valid),
                    self.i.ready.eq(reservoir.i.ready),
                    self.idle.eq(reservoir.idle & (channel == 0)),
                ]
                with m.If(taken & last_channel):
                    m.d.sync += marks.eq(self.i.p.marks)
                    m.next = "step"
            with m.State("step"), m.If(pool.last):
                m.d.comb += [pool.i.valid.eq(1), pool.i.data.eq(STEP_FEATURE)]
                m.d.sync += steps.eq(steps + ~pool.full)
                with m.If(marks.end_sequence | marks.end_segment & (segment != core.segments - 1)):
                    m.next = "settle"
                with m.Else():
                    m.next = "row"
            with m.State("settle"):
                m.d.sync += steps.eq(0)
                m.next = "scan"
            with m.State("scan"):
                m.d.comb += pool.scan.eq(1)
                with m.If(pool.last):
                    m.next = "score"
            with m.State("score"), m.If(dot.o.valid):
                m.d.comb += dot.o.ready.eq(1)
                m.d.sync += score.eq(total)
                m.next = "compare"
            with m.State("compare"):
                m.next = "rank"
            with m.State("rank"):
                with m.If(better | (index == 0)):
                    m.d.sync += [best.eq(score), winner.eq(index)]
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(marks.end_sequence)
                with m.If(self.o.ready | ~marks.end_sequence):
                    m.d.comb += scored.eq(1)
                    with m.If(~last_class):
                        m.next = "scan"
                    with m.Elif(marks.end_sequence):
                        m.next = "decide"
                    with m.Else():
                        m.d.sync += segment.eq(segment + 1)
                        m.next = "row"
            with m.State("decide"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.last.eq(1), self.o.p.data.eq(winner)]
                m.d.comb += dot.rewind.eq(1)
                m.d.sync += segment.eq(0)
                with m.If(self.o.ready):
                    m.next = "row"
        return m
