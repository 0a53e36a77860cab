"""The classifier: states are pooled over each segment, scored, and the best class is picked."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring

from bitpond.hdl.base.memory import attach, ram
from bitpond.hdl.base.pipeline import counter, slow_sum, staged
from bitpond.hdl.core import MARKS
from bitpond.hdl.readout.dot import Dot
from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.hdl.stages.pooling import PoolingHardware
from bitpond.model import Classifier
from bitpond.model.engines.serial import SerialClassifier
from bitpond.model.stages.spec import POOLED_BITS

from .serial import SerialHardware


class ClassifierHardware(SerialHardware):
    """A row costs one reservoir step; a segment's end costs a clock per node for each class."""

    core: Classifier
    engine: SerialClassifier

    def elaborate(self, platform: object) -> Module:
        core, length = self.core, self.core.ports.states + 1
        m = self.reservoir_module()
        reservoir = self.reservoir
        pooling, arg_max = core.after
        m.submodules.pool = pool = PoolingHardware(pooling, length - 1)
        m.submodules.dot = dot = Dot(pool.o.data.shape(), length, self.regions["readout"])
        m.submodules.best = best = ArgMaxHardware(arg_max, signed(core.score_bits), slow=True)
        attach(m, self.contents, dot, "readout")
        wiring.connect(m, pool.o, dot.i)

        taken = self.i.valid & self.i.ready
        marks: Any = Signal(MARKS)
        channel, last_channel = counter(m, core.ports.input_words, taken)
        segment, score = Signal(range(core.segments)), Signal(signed(core.score_bits))
        m.d.comb += [
            reservoir.i.p.data.eq(self.i.p.data),
            reservoir.i.p.ends_sequence.eq(self.i.p.marks.end_sequence),
            pool.i.valid.eq(reservoir.o.valid),
            pool.i.data.eq(reservoir.o.data[-POOLED_BITS:]),
            best.early.eq(score),
            best.i.data.eq(score),
        ]
        total, last_class = dot.o.p, Signal()
        if core.segments > 1:
            style = "logic" if self.engine.scores_in_logic else "auto"
            m.submodules.scores = scores = ram(score.shape(), core.classes, ram_style=style)
            reader, writer = scores.read_port(), scores.write_port()
            m.d.comb += [reader.addr.eq(best.index), writer.addr.eq(best.index)]
            m.d.comb += [writer.data.eq(score), writer.en.eq(best.i.valid)]
            earlier = staged(m, Mux(segment == 0, 0, reader.data))
            total = slow_sum(m, earlier, total)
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
                with m.If(marks.end_sequence | marks.end_segment & (segment != core.segments - 1)):
                    m.next = "settle"
                with m.Else():
                    m.next = "row"
            with m.State("settle"):
                m.next = "scan"
            with m.State("scan"):
                m.d.comb += pool.scan.eq(1)
                with m.If(pool.last):
                    m.next = "score"
            with m.State("score"), m.If(dot.o.valid):
                m.next = "add"
            with m.State("add"):
                m.next = "take"
            with m.State("take"):
                m.d.comb += dot.o.ready.eq(1)
                m.d.sync += score.eq(total)
                m.next = "compare"
            with m.State("compare"):
                m.d.sync += last_class.eq(best.last)
                m.next = "rank"
            with m.State("rank"):
                m.d.comb += best.i.valid.eq(1)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(marks.end_sequence)
                with m.If(self.o.ready | ~marks.end_sequence):
                    with m.If(~last_class):
                        m.next = "scan"
                    with m.Elif(marks.end_sequence):
                        m.next = "decide"
                    with m.Else():
                        m.d.sync += segment.eq(segment + 1)
                        m.next = "row"
            with m.State("decide"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.last.eq(1), self.o.p.data.eq(best.winner)]
                m.d.comb += dot.rewind.eq(1)
                m.d.sync += segment.eq(0)
                with m.If(self.o.ready):
                    m.next = "row"
        return m
