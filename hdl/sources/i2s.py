"""An I2S microphone's port."""

from amaranth import Cat, Module, Signal

from bitpond.model.stages.sources.spec import SAMPLE_BITS

from .port import SensorPort


class I2sPort(SensorPort):
    """`select` is low for the left channel. A word begins one cycle after each change of it."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        phase = Signal(7, init=126)  # a cycle early, so that the first frame has its edge too
        cycle, right = phase[1:6], phase[6]
        with m.If(self.edges(m)):
            m.d.sync += phase.eq(phase + 1)
        m.d.sync += [self.clock.eq(phase[0]), self.select.eq(right)]
        rose, bit = self.received(m)
        with m.If(rose):
            m.d.sync += self.o.data.eq(Cat(bit, self.o.data))
        m.d.sync += self.o.valid.eq(rose & (cycle == SAMPLE_BITS) & (right < self.source.channels))
        return m
