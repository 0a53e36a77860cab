"""Operations on integer words. Each knows its bounds, so it is as narrow as it can be."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Self

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.engines.footprint import Footprint
from bitpond.model.network.arithmetic import Stochastic

LOGIC_TABLE_BITS = 2048
"""A table of more bits goes in block RAM."""
LOOP_DEPTH = 10_000
"""What comes round a loop is taken to be the last to arrive."""

_numbers: Iterator[int] = count()


def bits_for(low: int, high: int) -> int:
    """The width of a range of numbers, which is signed only if it has to be."""
    return max(high, ~low, 0).bit_length() + 1 if low < 0 else max(high.bit_length(), 1)


@dataclass(frozen=True, eq=False)
class Op:
    """A result from `low` to `high` for each row, in a register `latency` clocks after it starts.

    `depth` is about when that is, and `number` puts it after its operands.
    """

    operands: tuple["Word", ...]
    low: int
    high: int
    depth: int = field(init=False)
    number: int = field(init=False, default_factory=lambda: next(_numbers))

    def __post_init__(self) -> None:
        start = max((word.op.depth for word in self.operands), default=0)
        object.__setattr__(self, "depth", start + self.latency)

    @property
    def bits(self) -> int:
        """The result's width."""
        return bits_for(self.low, self.high)

    @property
    def latency(self) -> int:
        """Clocks from its start to its result."""
        return 1

    @property
    def busy(self) -> int:
        """Clocks from its start until it can start again."""
        return 1

    def due(self, operand: int) -> int:
        """How many clocks after its start it reads an operand."""
        return 0

    def footprint(self) -> Footprint:
        """What it takes, with its result's register."""
        return Footprint(self.bits)


@dataclass(frozen=True)
class Word:
    """(An operation's result >> `drop`) << `shift`, `lag` rows ago, or 0 before the sequence."""

    op: Op
    lag: int = 0
    drop: int = 0
    shift: int = 0

    @property
    def low(self) -> int:
        """The least that it can be."""
        return (min(self.op.low, 0) if self.lag else self.op.low) >> self.drop << self.shift

    @property
    def high(self) -> int:
        """The most that it can be."""
        return (max(self.op.high, 0) if self.lag else self.op.high) >> self.drop << self.shift

    @property
    def bare(self) -> Self:
        """Without the zeros at its low end."""
        return replace(self, shift=0)

    @property
    def bits(self) -> int:
        """Its width, without those zeros."""
        return bits_for(self.low >> self.shift, self.high >> self.shift)

    def late(self, rows: int) -> Self:
        """The same, some rows earlier."""
        return replace(self, lag=self.lag + rows)

    def __lshift__(self, bits: int) -> Self:
        return self >> -bits if bits < 0 else replace(self, shift=self.shift + bits)

    def __rshift__(self, bits: int) -> Self:
        lost = max(bits - self.shift, 0)
        return replace(self, drop=self.drop + lost, shift=self.shift + lost - bits)


@dataclass(frozen=True, eq=False)
class Source(Op):
    """What is there without being computed."""

    @property
    def latency(self) -> int:
        return 0

    def footprint(self) -> Footprint:
        return Footprint()


@dataclass(frozen=True, eq=False)
class Input(Source):
    """One of the words of a transfer."""

    index: int


class Constant(Source):
    """Always `low`."""


@dataclass(frozen=True, eq=False)
class Promise(Source):
    """Stands for a word that is made later, which is how a loop is closed."""

    kept: list[Word] = field(default_factory=list)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", LOOP_DEPTH)


@dataclass(frozen=True, eq=False)
class Add(Op):
    """The sum or the difference of two words, of which only the low `bits` are kept."""

    subtract: bool

    def footprint(self) -> Footprint:
        a, b = self.operands
        passed = min(max(b.shift, 0 if self.subtract else a.shift), self.bits)
        chain = self.bits - passed
        inverters = b.bits * self.subtract
        return Footprint(chain + 1, widest_sum=chain, registers=passed + inverters // 2, adders=1)


@dataclass(frozen=True, eq=False)
class Clip(Op):
    """The nearest number of its width. With `fold`, a negative word is inverted first."""

    fold: bool


class Select(Op):
    """The second word where the first is not 0, and else the third."""


@dataclass(frozen=True, eq=False)
class Table(Op):
    """The entry of `values` for a word, counted from the least that the word can be."""

    values: Ints

    @property
    def in_ram(self) -> bool:
        """Whether it is too large for logic."""
        return self.bits << self.operands[0].bits > LOGIC_TABLE_BITS

    @property
    def latency(self) -> int:
        return 1 + self.in_ram

    def footprint(self) -> Footprint:
        if self.in_ram:
            shape = (self.bits, 1 << self.operands[0].bits)
            return Footprint(memories=(shape,), registers=self.bits)
        edges = np.diff(self.values[:, None] >> np.arange(self.bits) & 1, axis=0).astype(bool)
        return Footprint(np.minimum(1 + 0.6 * edges.sum(axis=0), 1 + len(self.values) / 10).sum())


class Multiply(Op):
    """The product of two words of at most 16 bits."""

    @property
    def latency(self) -> int:
        return 3

    def footprint(self) -> Footprint:
        return Footprint(multipliers=1, registers=self.bits)


@dataclass(frozen=True, eq=False)
class Dot(Op):
    """A weighted sum of 16-bit words, which take turns at one multiplier."""

    weights: tuple[int, ...]

    @property
    def latency(self) -> int:
        return self.busy + 5

    @property
    def busy(self) -> int:
        return len(self.weights)

    def due(self, operand: int) -> int:
        return operand

    def footprint(self) -> Footprint:
        cells = 0.7 * sum(word.bits for word in self.operands) + 3 * self.busy + 2 * self.bits
        return Footprint(cells, 1, widest_sum=self.bits, registers=self.bits)


class Root(Op):
    """A word's square root, rounded down, at a bit a clock."""

    @property
    def latency(self) -> int:
        return self.bits

    def footprint(self) -> Footprint:
        return Footprint(self.bits * (self.bits + 6), registers=1.5 * self.bits**2)


@dataclass(frozen=True, eq=False)
class Streams(Op):
    """The ones that a MUX passes of its operands' streams, `lanes` bits of them in each clock.

    Operands are signed, and each is passed for its share in `slots`, inverted if that is negative.
    A `product` is the XNOR of two instead, the first of which is a level in weights' steps. With
    stream noise, this is neuron `turn` of every `turns` to draw from the two long LFSRs.
    """

    arithmetic: Stochastic
    lanes: int
    slots: tuple[int, ...]
    product: bool
    turn: int
    turns: int

    @property
    def busy(self) -> int:
        return self.arithmetic.length // self.lanes

    @property
    def latency(self) -> int:
        tree = (0, 0, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7)[self.lanes.bit_length() - 1]
        return self.busy + 5 + tree + (self.busy > 1)

    def footprint(self) -> Footprint:
        bits, synapses = self.arithmetic.operand_bits, len(self.operands)
        lane = 2.2 + (1.2 * bits * synapses if self.arithmetic.noisy else 1 + self.product)
        shared = (bits + 3 * self.lanes**0.5) * synapses + 2 * bits + 150 * self.arithmetic.noisy
        return Footprint(shared + lane * self.lanes, registers=bits * (synapses + 2))


def constant(value: int) -> Word:
    """A number as a word."""
    zeros = trailing_zeros(value) if value else 0
    return Word(Constant((), value >> zeros, value >> zeros), shift=zeros)


def clipped(word: Word, bits: int, *, fold: bool = False) -> Word:
    """The nearest signed number of a width to a word or, with `fold`, to max(word, ~word)."""
    limit = 1 << bits - 1
    if fold and word.low < 0:
        return Word(Clip((word,), 0, min(max(word.high, ~word.low), limit - 1), True))
    if -limit <= word.low and word.high < limit:
        return word
    return Word(Clip((word,), -limit * (word.low < 0), limit - 1, False))


def select(condition: Word, then: Word, otherwise: Word) -> Word:
    """One of two words."""
    bounds = min(then.low, otherwise.low), max(then.high, otherwise.high)
    return Word(Select((condition, then, otherwise), *bounds))


def levels(word: Word) -> Ints:
    """Every value that a word can have, in rising order."""
    return np.arange(word.low, word.high + 1, 1 << word.shift)


def look_up(word: Word, values: Ints) -> Word:
    """A function of a word, given by its values at the word's `levels`."""
    if values.min() == values.max():
        return constant(int(values[0]))
    zeros = trailing_zeros(int(np.bitwise_or.reduce(values)))
    values = values >> zeros
    return Word(Table((word.bare,), int(values.min()), int(values.max()), values), shift=zeros)


def multiplied(a: Word, b: Word) -> Word:
    """The product of two words."""
    shift, (a, b) = a.shift + b.shift, (a.bare, b.bare)
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return Word(Multiply((a, b), 0 if a == b else min(corners), max(corners)), shift=shift)


def trailing_zeros(value: int) -> int:
    """How often 2 divides a number other than 0."""
    return (value & -value).bit_length() - 1
