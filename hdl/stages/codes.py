"""From a converter's codes to words, with no multiplier."""

from amaranth import Array, Cat, Module, Mux, Signal, Value

from bitpond.hdl.base.pipeline import counter, piped
from bitpond.model.stages.conditioning import Codes

from .conditioner import ConditionerHardware


class CodesHardware(ConditionerHardware):
    """It takes a word every other clock. `saturated` follows a clock after each."""

    spec: Codes

    def elaborate(self, platform: object) -> Module:
        m, code, spans = Module(), self.i.p.data, self.spec.spans(self.bits)
        distinct = sorted(set(spans))  # words of one range share their logic
        taken = self.i.valid & self.i.ready
        word, last = counter(m, self.words, taken)
        turn = Value.cast(Array(map(distinct.index, spans))[word])

        held, marks, which = Signal.like(code), Signal.like(self.i.p.marks), Signal.like(turn)
        below, above, earlier, fresh, full = (Signal() for _ in range(5))
        with m.If(taken):
            m.d.sync += [
                Cat(held, marks, which).eq(Cat(code, self.i.p.marks, turn)),
                below.eq(Array(code < span.low for span in distinct)[turn]),
                above.eq(Array(code > span.high for span in distinct)[turn]),
                earlier.eq(self.saturated & ~fresh),
                fresh.eq(last & self.i.p.marks.end_sequence),
            ]
        words = Array(
            (Mux(below, low, Mux(above, high, held)) - centre).shift_left(shift)
            for low, high, centre, shift in distinct
        )
        made = Signal.like(self.o.p.data)
        source = self.o.signature.create()
        sink = piped(m, source, Cat(made, marks))
        m.d.sync += full.eq(Mux(full, ~source.ready, self.i.valid))
        m.d.comb += [
            made.eq(words[which]),
            source.valid.eq(full),
            self.i.ready.eq(~full),
            self.o.valid.eq(sink.valid),
            self.o.p.eq(sink.p),
            sink.ready.eq(self.o.ready),
            self.saturated.eq(below | above | earlier),
            self.idle.eq(~full & ~sink.valid & (word == 0)),
        ]
        return m
