"""A cascaded integrator-comb filter, with one adder for all channels."""

from amaranth import Cat, Module, Mux, Signal, signed

from bitpond.hdl.base.pipeline import counter
from bitpond.model.stages.conditioning import Decimation

from .conditioner import ConditionerHardware


class DecimationHardware(ConditionerHardware):
    """A word takes a clock for each integrator and one more; in a step's row, twice that.

    Integrators and combs are each a ring of registers that turns once a row, so none is addressed.
    """

    spec: Decimation

    def elaborate(self, platform: object) -> Module:
        m, spec, i = Module(), self.spec, self.i
        width = self.bits + spec.growth
        total, marks = Signal(signed(width)), Signal.like(i.p.marks)
        integrators, combs = (Signal(width * spec.order * self.words) for _ in range(2))
        first_row, first_step = Signal(init=1), Signal(init=1)
        summing, combing, done = Signal(), Signal(), Signal()
        _, last_section = counter(m, spec.order, summing | combing)
        word, last_word = counter(m, self.words, done)
        ends_row, ends_sequence = done & last_word, marks.end_sequence
        _, whole = counter(m, spec.factor, ends_row, clear=ends_row & ends_sequence)

        summed = (total + Mux(first_row, 0, integrators[:width]))[:width]
        with m.If(summing):
            m.d.sync += [total.eq(summed), integrators.eq(Cat(integrators[width:], summed))]
        with m.If(combing):
            m.d.sync += total.eq(total - Mux(first_step, 0, combs[:width]))
            m.d.sync += combs.eq(Cat(combs[width:], total))
        with m.If(ends_row):
            m.d.sync += first_row.eq(ends_sequence)
            m.d.sync += first_step.eq(ends_sequence | first_step & ~whole)
            with m.If(whole | ends_sequence):
                m.d.sync += marks.eq(0)

        with m.FSM():
            with m.State("take"):
                m.d.comb += [i.ready.eq(1), self.idle.eq(word == 0)]
                m.d.sync += total.eq(i.p.data)
                with m.If(i.valid):
                    m.d.sync += marks.eq(marks.as_value() | i.p.marks.as_value())
                    with m.If(i.p.marks.end_sequence & ~whole):
                        m.next = "offer"
                    with m.Else():
                        m.next = "sum"
            with m.State("sum"):
                m.d.comb += [summing.eq(1), done.eq(last_section & ~whole)]
                with m.If(done):
                    m.next = "take"
                with m.Elif(last_section):
                    m.next = "comb"
            with m.State("comb"):
                m.d.comb += combing.eq(1)
                with m.If(last_section):
                    m.next = "offer"
            with m.State("offer"):
                m.d.comb += [self.o.valid.eq(1), done.eq(self.o.ready)]
                with m.If(done):
                    m.next = "take"
        m.d.comb += self.o.p.eq(Cat(Mux(whole, total[spec.growth :], total[: self.bits]), marks))
        return m
