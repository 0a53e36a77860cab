"""The random number source."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.model.lfsr import taps


class Lfsr(wiring.Component):
    """A maximal-length LFSR that moves on at each clock with `advance` high.

    `with_zero` splices the all-zero state in, for a period of exactly 2**bits.
    """

    advance: Signal
    number: Signal

    def __init__(self, bits: int, seed: int = 1, *, with_zero: bool = True) -> None:
        self._taps, self._with_zero = taps(bits), with_zero
        super().__init__({"advance": In(1), "number": Out(bits, init=seed)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        feedback = Cat(self.number[tap] for tap in self._taps).xor()
        if self._with_zero:
            feedback ^= ~self.number[:-1].any()
        with m.If(self.advance):
            m.d.sync += self.number.eq(Cat(feedback, self.number))
        return m
