"""An SPI converter's port."""

from amaranth import Cat, Const, Module, Signal

from bitpond.hdl.base.pipeline import counter
from bitpond.model.stages.sources.spec import SpiAdc

from .port import SensorPort


class SpiAdcPort(SensorPort):
    """SPI mode 0. A command is a start bit, a 1 for single-ended, and the channel's number."""

    source: SpiAdc

    def elaborate(self, platform: object) -> Module:
        m, source = Module(), self.source
        edge, due, busy = self.edges(m), Signal(init=1), Signal()
        _, ends_row = counter(m, source.edges_per_row, edge)
        phase, ends_frame = counter(m, 2 * source.cycles, edge & busy)
        channel, last_channel = counter(m, source.channels, edge & ends_frame)
        with m.If(edge):
            m.d.sync += [due.eq(ends_row), busy.eq(due | busy & ~(ends_frame & last_channel))]

        cycle, code = phase[1:], Signal(source.resolution)
        selected = busy & (cycle != source.cycles - 1)
        command = Cat(Const(0b11, 2), Cat(channel, Const(0, 3))[2::-1])
        m.d.sync += [
            self.select.eq(~selected),
            self.clock.eq(selected & phase[0]),
            self.command.eq(command.bit_select(cycle, 1)),
        ]
        rose, bit = self.received(m)
        with m.If(rose):
            m.d.sync += code.eq(Cat(bit, code))
        m.d.sync += self.o.valid.eq(rose & (cycle == source.cycles - 2))
        m.d.comb += self.o.data[-len(code) :].eq(Cat(code[:-1], ~code[-1]))
        return m
