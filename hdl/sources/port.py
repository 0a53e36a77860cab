"""What the ports of all sensors share: the chip gives the clock, and reads as that rises."""

from typing import Any

from amaranth import Cat, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import flow, staged
from bitpond.model.stages.sources.spec import PHASE_BITS, SAMPLE_BITS, Source

PINS = {"clock": Out(1), "select": Out(1, init=1), "command": Out(1), "data": In(1)}


class SensorPort(wiring.Component):
    """Gives each channel's sample in turn, on a chip that runs at `hertz`.

    The mean rate is exact to a few parts in a million, and each edge falls on one of the chip's.
    `heard` says that the sensor has sent both a 0 and a 1.
    """

    clock: Signal
    select: Signal
    command: Signal
    data: Signal
    o: Any
    heard: Signal

    def __init__(self, source: Source, hertz: float) -> None:
        self.source, self._step = source, source.phase_step(hertz)
        super().__init__(PINS | {"o": Out(flow(signed(SAMPLE_BITS))), "heard": Out(1)})

    def edges(self, m: Module) -> Value:
        """A strobe for each half period of the sensor's clock."""
        phase, edge = Signal(PHASE_BITS), Signal()
        m.d.sync += Cat(phase, edge).eq(phase + self._step)
        return edge

    def received(self, m: Module) -> tuple[Value, Value]:
        """A strobe in `clock`'s second high clock, and `data` as it was just before the rise."""
        bit, rose, seen = Signal(), Signal(), Signal(2)
        m.submodules.synchroniser = FFSynchronizer(self.data, bit)
        m.d.sync += rose.eq(self.clock & ~staged(m, self.clock))
        with m.If(rose):
            m.d.sync += seen.eq(seen | Cat(bit, ~bit))
        m.d.sync += self.heard.eq(seen.all())
        return rose, bit
