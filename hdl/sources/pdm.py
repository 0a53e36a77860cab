"""A PDM microphone's port, with the filter that makes samples of its bits."""

from amaranth import Module, Signal, Value, signed

from bitpond.hdl.base.pipeline import counter, history, narrowed, saturate, staged
from bitpond.model.stages.sources.spec import SAMPLE_BITS, Pdm

from .port import SensorPort


class PdmPort(SensorPort):
    """Each adder has a register of its own, and takes its turn a clock after the one before."""

    source: Pdm

    def elaborate(self, platform: object) -> Module:
        m, order = Module(), self.source.order
        with m.If(self.edges(m)):
            m.d.sync += self.clock.eq(~self.clock)
        rose, value = self.received(m)
        turns = history(m, rose, order - 1)
        for n in range(order):
            total = Signal(self.source.sum_bits)
            with m.If(turns[n]):
                m.d.sync += total.eq(total + value)
            value = total
        _, whole = counter(m, self.source.factor, turns[-1])
        turns, value = history(m, turns[-1] & whole, order + 1)[1:], value[-SAMPLE_BITS:]
        for n in range(order):
            earlier, change = Signal(SAMPLE_BITS), Signal(SAMPLE_BITS)
            with m.If(turns[n]):
                m.d.sync += [earlier.eq(value), change.eq(value - earlier)]
            value = change
        self._level(m, narrowed(value - (1 << SAMPLE_BITS - 2), SAMPLE_BITS), turns[-1])
        return m

    def _level(self, m: Module, x: Value, valid: Value) -> None:
        """Lift the treble and take out the offset. `x` stays put between samples."""
        shift, turns = self.source.offset_shift, history(m, valid, 3)
        x1, x2 = Signal.like(x), Signal.like(x)
        lifted = staged(m, (staged(m, (x1 << 2) + (x1 << 1)) - staged(m, x + x2))[1:].as_signed())
        offset, y = Signal(signed(len(lifted) + shift)), Signal.like(lifted)
        m.d.sync += y.eq(lifted - (offset >> shift))
        with m.If(turns[3]):
            m.d.sync += [x1.eq(x), x2.eq(x1), offset.eq(offset + y)]
        m.d.sync += [self.o.valid.eq(turns[3]), self.o.data.eq(saturate(y, SAMPLE_BITS))]
