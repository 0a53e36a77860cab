"""Stochastic arithmetic, on `lanes` bits of each stream per clock.

With several lanes, the top bits of the random number are the lane's own index and an LFSR supplies
the rest. A period still visits every number once, and counting ignores the order, so any number of
lanes gives the same counts.
"""

from functools import reduce
from itertools import pairwise
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.model.base.spec import check_choice

from .base.pipeline import named, staged


class Sng(wiring.Component):
    """A stochastic number generator: each lane is 1 where its random number is below `level`.

    `level` runs from 0 to 2**bits. `number` is the LFSR, of `bits` - log2(`lanes`) bits. A
    `reverse` generator reads the whole random number backwards, and may take a level that counts in
    steps of 2**`coarseness`. The stream follows `latency` clocks later.
    """

    level: Signal
    number: Signal
    stream: Signal

    def __init__(
        self, bits: int, lanes: int = 1, *, reverse: bool = False, coarseness: int = 0
    ) -> None:
        check_choice("the number of lanes", lanes, [1 << n for n in range(bits + 1)])
        self._lane_bits = lanes.bit_length() - 1
        self._reverse, self._coarseness = reverse, coarseness
        self.latency = 1 if self._lane_bits == bits else 2
        super().__init__(
            {
                "level": In(bits - coarseness + 1),
                "number": In(bits - self._lane_bits),
                "stream": Out(lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level, shared = self.level.shift_left(self._coarseness), len(self.number)
        if not self._reverse:
            # The lanes share the number's low bits, so one comparison of those serves them all.
            if shared:
                level = staged(m, level[shared:] + (self.number < level[:shared]))
            m.d.comb += self.stream.eq(_below(m, level, self._lane_bits))
            return m
        if shared:
            high, low, number = (
                level[self._lane_bits :],
                level[: self._lane_bits],
                self.number[::-1],
            )
            level = staged(m, Mux(number == high, low, (number < high) << self._lane_bits))
        unread = min(self._coarseness, self._lane_bits)
        width = self._lane_bits - unread
        below = _below(m, level[unread:], width)
        order = [int(f"{lane:0{width}b}"[::-1], 2) for lane in range(1 << width)]
        backwards = named(m, Cat(below[lane] for lane in order))
        m.d.comb += self.stream.eq(backwards.replicate(1 << unread))
        return m


def _below(m: Module, level: Value, bits: int) -> Value:
    """Bit n is n < level, for every n of a width, a clock later.

    Each half of the level is compared with every constant once. That leaves one gate for each n.
    """
    low_bits = bits // 2
    columns, rows = 1 << low_bits, 1 << bits - low_bits
    fine = staged(m, ~(Const(-1, columns) << level[:low_bits])[:columns])
    coarse = staged(m, ~(Const(-1, rows) << level[low_bits : bits + 1])[:rows])
    partial = [fine, *(Mux(coarse[row], fine, 0) for row in range(rows - 1))]
    return named(m, Cat(Mux(coarse[row], (1 << columns) - 1, partial[row]) for row in range(rows)))


class Multiplier(wiring.Component):
    """The product of two streams: AND if they are unipolar, XNOR if bipolar. No latency."""

    a: Signal
    b: Signal
    product: Signal

    def __init__(self, lanes: int = 1, *, bipolar: bool = False) -> None:
        self._bipolar = bipolar
        super().__init__({"a": In(lanes), "b": In(lanes), "product": Out(lanes)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.product.eq(~(self.a ^ self.b) if self._bipolar else self.a & self.b)
        return m


class WeightedMux(wiring.Component):
    """The weighted mean of several streams, with a latency of 1.

    `ends[k]` is the stream of the first k + 1 weights' sum, all from one random number, and is due
    a clock before the `streams`. What lies between two ends is a weight's own stream, its slot.
    With two inputs this is the classic MUX adder, and `ends[0]` its select line.
    """

    streams: list[Signal]
    ends: list[Signal]
    mean: Signal

    def __init__(self, inputs: int = 2, lanes: int = 1) -> None:
        super().__init__(
            {
                "streams": In(lanes).array(inputs),
                "ends": In(lanes).array(inputs - 1),
                "mean": Out(lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes = len(self.mean)
        products = []
        for k, (start, end) in enumerate(pairwise([Const(0, lanes), *self.ends, Const(-1, lanes)])):
            m.submodules[f"and{k}"] = gate = Multiplier(lanes)
            m.d.comb += [gate.a.eq(self.streams[k]), gate.b.eq(staged(m, end & ~start))]
            products.append(gate.product)
        m.d.comb += self.mean.eq(staged(m, reduce(or_, products)))
        return m


class Counter(wiring.Component):
    """Counts the ones in a stream of `length` bits.

    `first` is high with a period's first bits, and `count` is whole `latency` clocks after its
    last.
    """

    stream: Signal
    first: Signal
    count: Signal

    LEVELS_PER_CLOCK = 3

    def __init__(self, length: int, lanes: int = 1) -> None:
        self._serial = lanes < length
        columns, self._levels = [Value.cast(Const(0, lanes))], 0
        while max(map(len, columns)) > 2:
            columns, self._levels = _compress(columns), self._levels + 1
        self.latency = -(-self._levels // self.LEVELS_PER_CLOCK) + 1 + self._serial
        super().__init__({"stream": In(lanes), "first": In(1), "count": Out(range(length + 1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        columns = [Value.cast(self.stream)]
        for left in reversed(range(self._levels)):
            columns = _compress(columns)
            keep = named if left % self.LEVELS_PER_CLOCK else staged
            columns = [keep(m, column) for column in columns]
        a, b = (Cat(Cat(column, 0, 0)[n] for column in columns) for n in range(2))
        ones = staged(m, (a + b)[: len(self.stream).bit_length()])
        if self._serial:
            first = staged(m, self.first, self.latency - 1)
            m.d.sync += self.count.eq(Mux(first, 0, self.count) + ones)
        else:
            m.d.comb += self.count.eq(ones)
        return m


def _compress(columns: list[Value]) -> list[Value]:
    """One level of a Wallace tree: full adders turn three bits into a sum and a carry."""
    result: list[Value] = []
    carries: Value = Cat()
    for bits in columns:
        third = len(bits) // 3
        a, b, c = (bits[n * third : (n + 1) * third] for n in range(3))
        result.append(Cat(carries, bits[3 * third :], a ^ b ^ c))
        carries = a & b | c & (a ^ b)
    return [*result, carries] if len(carries) else result
