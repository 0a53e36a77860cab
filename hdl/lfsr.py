"""The random number source."""

from functools import reduce
from operator import xor

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.model.lfsr import taps
from bitpond.model.spec import check_range


class Lfsr(wiring.Component):
    """A maximal-length LFSR that moves on at each clock with `advance` high.

    `with_zero` splices the all-zero state in, for a period of exactly 2**bits. A plain one
    may `leap` several steps at once, so that one number is not a shift of the last.
    """

    advance: Signal
    number: Signal

    def __init__(self, bits: int, seed: int = 1, *, with_zero: bool = True, leap: int = 1) -> None:
        check_range("the leap", leap, 1, 1 if with_zero else bits)
        self._taps, self._with_zero, self._leap = taps(bits), with_zero, leap
        super().__init__({"advance": In(1), "number": Out(bits, init=seed)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        parities = [{bit} for bit in range(len(self.number))]  # which old bits make each new one
        for _ in range(self._leap):
            parities = [reduce(xor, (parities[tap] for tap in self._taps)), *parities[:-1]]
        bits = [Cat(self.number[bit] for bit in sorted(parity)).xor() for parity in parities]
        if self._with_zero:
            bits[0] ^= ~self.number[:-1].any()
        with m.If(self.advance):
            m.d.sync += self.number.eq(Cat(bits))
        return m


def shared_number(m: Module, period: int) -> Value:
    """The part of the random number that all lanes share, for streams that take `period` clocks.

    Any `period` clocks in a row see each value once, so it never has to restart.
    """
    if period == 1:
        return Cat()
    m.submodules.lfsr = lfsr = Lfsr(period.bit_length() - 1)
    m.d.comb += lfsr.advance.eq(1)
    return lfsr.number
