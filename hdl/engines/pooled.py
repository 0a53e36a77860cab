"""The serial engine for cores that pool their states: sum them, weigh the sums, and answer."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring

from bitpond.hdl.base.memory import attach, ram
from bitpond.hdl.base.pipeline import counter, slow_sum, staged
from bitpond.hdl.core import MARKS
from bitpond.hdl.readout.dot import Dot
from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.hdl.stages.mean import MeanHardware
from bitpond.hdl.stages.pooling import PoolingHardware
from bitpond.model import Classifier, Labeller, SequenceRegressor
from bitpond.model.engines.serial import SerialPooled
from bitpond.model.stages.spec import POOLED_BITS

from .serial import SerialHardware


class PooledHardware(SerialHardware):
    """A row costs one reservoir step. An answer, or a segment's end, costs a clock for each node
    and score.
    """

    core: Classifier | Labeller | SequenceRegressor
    engine: SerialPooled

    def elaborate(self, platform: object) -> Module:
        core, length = self.core, self.core.ports.states + 1
        m = self.reservoir_module()
        reservoir, shape = self.reservoir, signed(core.score_bits)
        m.submodules.pool = pool = PoolingHardware(core.after[0], length - 1)
        m.submodules.dot = dot = Dot(pool.o.data.shape(), length, self.regions["readout"])
        attach(m, self.contents, dot, "readout")
        wiring.connect(m, pool.o, dot.i)

        taken = self.i.valid & self.i.ready
        marks: Any = Signal(MARKS)
        channel, last_channel = counter(m, core.ports.input_words, taken)
        segment, score, ranked = Signal(range(core.segments)), Signal(shape), Signal()
        index, last_score = counter(m, core.scores, ranked)
        stepped, answered, finished = Signal(), Signal(), Signal()
        m.d.comb += [
            reservoir.i.p.data.eq(self.i.p.data),
            reservoir.i.p.ends_sequence.eq(self.i.p.marks.end_sequence),
            pool.i.valid.eq(reservoir.o.valid),
            pool.i.data.eq(reservoir.o.data[-POOLED_BITS:]),
            self.o.p.data.eq(score),
        ]
        if isinstance(core, SequenceRegressor):
            m.submodules.mean = mean = MeanHardware(shape, pool.steps.shape())
            m.d.comb += mean.steps.eq(staged(m, pool.steps))
            m.d.comb += [mean.i.p.eq(dot.o.p), mean.i.valid.eq(dot.o.valid)]
            m.d.comb += dot.o.ready.eq(mean.i.ready)
            scored, total, winner = mean.o, mean.o.p, None
        else:
            m.submodules.best = best = ArgMaxHardware(core.after[-1], shape, slow=True)
            m.d.comb += [best.early.eq(score), best.i.data.eq(score), best.i.valid.eq(ranked)]
            scored, total, winner = dot.o, dot.o.p, best.winner

        closes = marks.end_sequence | marks.end_segment & (segment != core.segments - 1)
        answers = marks.end_sequence
        if isinstance(core, Labeller):
            due = counter(m, core.every, stepped, clear=answered)[1]
            closes, answers = marks.end_sequence | due, Const(1)
            named, known = Signal.like(index), Signal()
            with m.If(answered):
                m.d.sync += [named.eq(best.winner), known.eq(~marks.end_sequence)]
            favoured = staged(m, known & (named == index))
            total = slow_sum(m, Mux(favoured, Const(core.margin, shape), Const(0, shape)), total)
            m.d.comb += pool.clear.eq(finished & marks.end_sequence)
        else:
            m.d.comb += pool.clear.eq(finished)
            if core.segments > 1:
                total = slow_sum(m, self._earlier(m, score, index, ranked, segment), total)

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
                m.d.comb += stepped.eq(1)
                with m.If(closes):
                    m.next = "settle"
                with m.Else():
                    m.next = "row"
            with m.State("settle"):
                m.next = "settled"
            with m.State("settled"):
                m.next = "scan"
            with m.State("scan"):
                m.d.comb += pool.scan.eq(1)
                with m.If(pool.last):
                    m.next = "score"
            with m.State("score"), m.If(scored.valid):
                m.next = "add"
            with m.State("add"):
                m.next = "take"
            with m.State("take"):
                m.d.comb += scored.ready.eq(1)
                m.d.sync += score.eq(total)
                m.next = "compare"
            with m.State("compare"):
                m.d.sync += [ranked.eq(1), (was_last := Signal()).eq(last_score)]
                m.next = "rank"
            with m.State("rank"):
                m.d.sync += ranked.eq(0)
                m.d.comb += finished.eq(was_last)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += [
                    self.o.valid.eq(answers),
                    self.o.p.last.eq(was_last & (winner is None)),
                ]
                with m.If(self.o.ready | ~answers):
                    with m.If(~was_last):
                        m.next = "scan"
                    with m.Elif(answers):
                        m.next = "decide"
                    with m.Else():
                        m.d.sync += segment.eq(segment + 1)
                        m.next = "row"
            with m.State("decide"):
                if winner is not None:
                    m.d.comb += [self.o.valid.eq(1), self.o.p.last.eq(1), self.o.p.data.eq(winner)]
                m.d.comb += [dot.rewind.eq(1), answered.eq(1)]
                m.d.sync += segment.eq(0)
                with m.If(self.o.ready | (winner is None)):
                    m.next = "row"
        return m

    def _earlier(self, m: Module, score: Value, index: Value, done: Value, segment: Value) -> Value:
        """The sum of one class's scores in the segments before this one."""
        style = "logic" if self.engine.scores_in_logic else "auto"
        m.submodules.scores = scores = ram(score.shape(), self.core.scores, ram_style=style)
        reader, writer = scores.read_port(), scores.write_port()
        m.d.comb += [reader.addr.eq(index), writer.addr.eq(index)]
        m.d.comb += [writer.data.eq(score), writer.en.eq(done)]
        return staged(m, Mux(segment == 0, 0, reader.data))
