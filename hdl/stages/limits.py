"""Telling whether a row leaves its limits."""

from amaranth import Array, Cat, Module, Mux, Signal

from bitpond.hdl.base.pipeline import counter, piped
from bitpond.model.stages.conditioning import OUTSIDE, Limits

from .conditioner import ConditionerHardware


class LimitsHardware(ConditionerHardware):
    """It gives a word every other clock."""

    spec: Limits

    def elaborate(self, platform: object) -> Module:
        m, i, words = Module(), self.i, self.o.signature.create()
        sent, outside, marks = words.valid & words.ready, Signal(), Signal.like(i.p.marks)
        word, due = counter(m, self.words, sent)
        beyond = Array((i.p.data < low) | (i.p.data > high) for low, high in self.spec.bounds)
        with m.If(due):
            m.d.comb += [words.valid.eq(1), words.p.data.eq(Mux(outside, OUTSIDE, 0))]
            m.d.comb += words.p.marks.eq(marks)
        with m.Else():
            m.d.comb += [words.valid.eq(i.valid), words.p.eq(i.p), i.ready.eq(words.ready)]
        with m.If(sent):
            m.d.sync += [outside.eq(~due & (outside | beyond[word])), marks.eq(i.p.marks)]
        sink = piped(m, words, Cat(words.p))
        m.d.comb += [self.o.valid.eq(sink.valid), self.o.p.eq(sink.p), sink.ready.eq(self.o.ready)]
        m.d.comb += self.idle.eq((word == 0) & ~sink.valid)
        return m
