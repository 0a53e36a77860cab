"""Telling whether a row leaves its limits."""

from amaranth import Array, Module, Mux, Signal

from bitpond.hdl.base.pipeline import counter
from bitpond.model.stages.conditioning import OUTSIDE, Limits

from .conditioner import ConditionerHardware


class LimitsHardware(ConditionerHardware):
    """Words pass with no latency, and the one that it adds takes a clock."""

    spec: Limits

    def elaborate(self, platform: object) -> Module:
        m, i, o = Module(), self.i, self.o
        sent, outside, marks = o.valid & o.ready, Signal(), Signal.like(i.p.marks)
        word, due = counter(m, self.words, sent)
        beyond = Array((i.p.data < low) | (i.p.data > high) for low, high in self.spec.bounds)
        with m.If(due):
            m.d.comb += [o.valid.eq(1), o.p.data.eq(Mux(outside, OUTSIDE, 0)), o.p.marks.eq(marks)]
        with m.Else():
            m.d.comb += [o.valid.eq(i.valid), o.p.eq(i.p), i.ready.eq(o.ready)]
        with m.If(sent):
            m.d.sync += [outside.eq(~due & (outside | beyond[word])), marks.eq(i.p.marks)]
        m.d.comb += self.idle.eq(word == 0)
        return m
