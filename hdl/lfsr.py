"""The random number source."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.model.base.spec import check_range
from bitpond.model.lfsr import taps


class Lfsr(wiring.Component):
    """A maximal-length LFSR that moves on at each clock with `advance` high.

    `with_zero` splices the all-zero state in, for a period of exactly 2**bits. A plain one
    may `leap` several steps at once, so that one number is not a shift of the last.
    """

    advance: Signal
    number: Signal

    def __init__(self, bits: int, seed: int = 1, *, with_zero: bool = True, leap: int = 1) -> None:
        check_range("the leap", leap, 1, 1 if with_zero else bits)
        self._parities = _shifted([{bit} for bit in range(bits)], bits, leap)[:bits]
        self._with_zero = with_zero
        super().__init__({"advance": In(1), "number": Out(bits, init=seed)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        following = _xors(self.number, self._parities)
        if self._with_zero:
            following ^= ~self.number[:-1].any()
        with m.If(self.advance):
            m.d.sync += self.number.eq(following)
        return m


class UnrolledLfsr(wiring.Component):
    """A plain LFSR that takes `lanes` steps at each clock with `advance` high.

    `numbers` are its low `bits` at each of those steps.
    """

    advance: Signal
    numbers: list[Signal]

    def __init__(self, width: int, seed: int, lanes: int, bits: int) -> None:
        self._width, self._seed = width, seed
        super().__init__({"advance": In(1), "numbers": Out(bits).array(lanes)})

    def elaborate(self, platform: object) -> Module:
        m, lanes = Module(), len(self.numbers)
        # A step only shifts a bit in, so the lanes' numbers are overlapping slices of one register.
        start = [self._seed >> bit & 1 for bit in range(self._width)]
        start = _shifted(start, self._width, lanes - 1)
        register = Signal(len(start), init=sum(bit << n for n, bit in enumerate(start)))
        parities = _shifted([{bit} for bit in range(len(register))], self._width, lanes)
        with m.If(self.advance):
            m.d.sync += register.eq(_xors(register, parities[: len(register)]))
        m.d.comb += [number.eq(register[n:]) for n, number in enumerate(self.numbers)]
        return m


def _shifted(bits: list[Any], width: int, steps: int) -> list[Any]:
    """An LFSR's bits some steps on, then those shifted out. A set stands for the XOR of bits."""
    for _ in range(steps):
        bits = [reduce(xor, (bits[tap] for tap in taps(width))), *bits]
    return bits


def _xors(register: Signal, parities: list[set[int]]) -> Value:
    return Cat(Cat(register[bit] for bit in sorted(parity)).xor() for parity in parities)


def shared_number(m: Module, period: int) -> Value:
    """The part of the random number that all lanes share, for streams that take `period` clocks.

    Any `period` clocks in a row see each value once, so it never has to restart.
    """
    if period == 1:
        return Cat()
    m.submodules.lfsr = lfsr = Lfsr(period.bit_length() - 1)
    m.d.comb += lfsr.advance.eq(1)
    return lfsr.number
