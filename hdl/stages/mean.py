"""Dividing a sum by the number of steps that went into it."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter, handshake, staged


class MeanHardware(wiring.Component):
    """`o` is `i` over `steps`, rounded down, by long division at 2 clocks a bit.

    `steps` must hold meanwhile. A negative sum is inverted before and after, which rounds it down.
    """

    i: Any
    o: Any
    steps: Signal

    def __init__(self, total: Shape, steps: Shape) -> None:
        super().__init__(
            {"i": In(handshake(total)), "o": Out(handshake(total)), "steps": In(steps)}
        )

    def elaborate(self, platform: object) -> Module:
        m, bits = Module(), len(self.i.p)
        digits, negative, rest = Signal(bits), Signal(), Signal.like(self.steps)
        brought = Cat(digits[-1], rest)
        less = staged(m, brought - self.steps)
        m.d.comb += self.o.p.eq(digits ^ negative.replicate(bits))
        with m.FSM() as fsm:
            with m.State("load"):
                m.d.comb += self.i.ready.eq(1)
                sign = self.i.p[-1]
                m.d.sync += [
                    digits.eq(self.i.p ^ sign.replicate(bits)),
                    negative.eq(sign),
                    rest.eq(0),
                ]
                with m.If(self.i.valid):
                    m.next = "try"
            with m.State("try"):
                m.next = "keep"
            with m.State("keep"):
                m.d.sync += [
                    digits.eq(Cat(~less[-1], digits)),
                    rest.eq(Mux(less[-1], brought, less)),
                ]
                with m.If(last := Signal()):
                    m.next = "offer"
                with m.Else():
                    m.next = "try"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "load"
        m.d.comb += last.eq(counter(m, bits, fsm.ongoing("keep"))[1])
        return m
