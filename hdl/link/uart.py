"""A UART: 8 data bits, no parity, 1 stop bit, `divisor` clocks per bit."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter, flow, handshake


class UartReceiver(wiring.Component):
    """Samples each bit in its middle. A byte without its stop bit is dropped."""

    rx: Signal
    o: Any

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(flow(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, busy, sample = Signal(init=1), Signal(), Signal()
        m.submodules.synchroniser = FFSynchronizer(self.rx, line, init=1)
        timer, _ = counter(m, self._divisor, busy, clear=~busy)
        bit, stop_bit = counter(m, 10, sample, clear=~busy)
        m.d.sync += [sample.eq(busy & (timer == self._divisor // 2 - 2)), self.o.valid.eq(0)]
        with m.If(~busy):
            m.d.sync += busy.eq(~line)
        with m.Elif(sample & stop_bit):
            m.d.sync += [busy.eq(0), self.o.valid.eq(line)]
        with m.Elif(sample):
            m.d.sync += [busy.eq(~line | (bit != 0)), self.o.data.eq(Cat(self.o.data[1:], line))]
        return m


class UartTransmitter(wiring.Component):
    """Sends bytes back to back."""

    i: Any
    tx: Signal

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"i": In(handshake(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = Signal(9)  # what is left to send, below a 1 that becomes the stop bit
        _, tick = counter(m, self._divisor, Signal(init=1))
        empty = Signal(init=1)
        m.d.sync += empty.eq(bits == 0)
        m.d.comb += self.i.ready.eq(tick & empty)
        with m.If(tick & ~empty):
            m.d.sync += Cat(self.tx, bits).eq(bits)
        with m.Elif(tick & self.i.valid):
            m.d.sync += Cat(self.tx, bits).eq(Cat(0, self.i.p, 1))
        return m
