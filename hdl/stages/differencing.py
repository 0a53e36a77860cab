"""From input words to the reservoir's 16 bits."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal

from bitpond.hdl.base.pipeline import piped, saturate
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.spec import Differencing

from .words import InputStageHardware


class DifferencingHardware(InputStageHardware):
    """It takes a word every other clock, with a latency of 1, or 2 if any input is differenced."""

    spec: Differencing

    def elaborate(self, platform: object) -> Module:
        m, source, word = Module(), self.i, self.i.p.data
        tag: Any = self.i.p.as_value()[len(word) :]
        if self.spec.inputs:
            started, bits, latest = Signal(), len(word), self.caught(m, self.spec.inputs)
            with m.If(source.valid & source.ready & source.p.last):
                m.d.sync += started.eq(~source.p.ends_sequence)
            bases = {c: Mux(started, last, word) for c, last in latest.items()}
            base = Array(bases.get(c, Const(0)) for c in range(1 << len(source.p.channel)))
            source = piped(m, source, Cat(word, (base[source.p.channel] + 0)[:bits], tag))
            word = source.p[:bits].as_signed() - source.p[bits : 2 * bits].as_signed()
            tag = source.p[2 * bits :]
        source = piped(m, source, Cat(word, tag))
        m.d.comb += [
            self.o.valid.eq(source.valid),
            self.o.p.data.eq(saturate(source.p[: len(word)].as_signed(), STATE_BITS)),
            self.o.p.as_value()[len(self.o.p.data) :].eq(source.p[len(word) :]),
            source.ready.eq(self.o.ready),
        ]
        return m
