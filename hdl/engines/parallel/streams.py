"""One neuron's streams: an SNG for each synapse, a MUX whose slots are constants, and a counter."""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import accumulate, pairwise
from operator import or_, xor

from amaranth import Cat, Const, Module, Mux, Signal, Value

from bitpond.hdl.base.pipeline import staged
from bitpond.hdl.bitstream import Counter, Sng
from bitpond.hdl.lfsr import shared_number
from bitpond.model.engines.parallel.graph import Streams
from bitpond.model.lfsr import taps
from bitpond.model.network.arithmetic import NOISE_LFSRS

from .strobes import Strobes

STREAM_STAGE = 4
"""The clock, from the start, in which the first bits reach the counter."""


def ones(m: Module, op: Streams, operands: list[Value], strobes: Strobes, start: int) -> Value:
    """The count, in the operation's last clock."""
    bits, levels = op.arithmetic.operand_bits, []
    for operand, slot in zip(operands, op.slots, strict=True):
        levels.append(level := Signal(bits + (not slot), reset_less=True))
        with m.If(strobes[start].valid):  # a product's factor has no slot, and is a level already
            flips = (1 << bits - 1) - (slot < 0) if slot else 0
            m.d.sync += level.eq(operand ^ flips)
    merged = _noisy(m, op, levels, strobes, start) if op.arithmetic.noisy else _even(m, op, levels)
    m.submodules += (counter := Counter(op.arithmetic.length, op.lanes))
    m.d.comb += [
        counter.stream.eq(staged(m, merged)),
        counter.first.eq(strobes[start + STREAM_STAGE].valid),
    ]
    count = staged(m, counter.count, op.latency - op.busy - STREAM_STAGE - counter.latency)
    return count[:-1] | count[-1].replicate(bits)


def _slots(op: Streams) -> Iterable[tuple[int, int]]:
    step = op.arithmetic.length // op.arithmetic.weight_unit
    return pairwise([0, *accumulate(abs(slot) * step for slot in op.slots)])


def _even(m: Module, op: Streams, levels: list[Signal]) -> Value:
    """A lane's index is the top of the weights' random number, so most serve just one synapse."""
    number, bits, times = shared_number(local := Module(), op.busy), len(levels[-1]), op.busy
    m.submodules += local

    def stream(level: Value, *, reverse: bool) -> Value:
        local.submodules += (sng := Sng(bits, op.lanes, reverse=reverse))
        m.d.comb += [sng.level.eq(level), sng.number.eq(number)]
        return staged(m, sng.stream, 2 - sng.latency)

    def below(end: int) -> Value:
        lane, part = divmod(end, times)
        return Cat(Const((1 << lane) - 1, lane), staged(m, number < part, 2) if part else 0)

    if op.product:
        factor = levels[0] << bits - op.arithmetic.weight_bits
        return ~(stream(factor, reverse=False) ^ stream(levels[1], reverse=True))
    passed = (
        stream(level, reverse=True) & (below(end) ^ below(start))
        for level, (start, end) in zip(levels, _slots(op), strict=True)
    )
    return reduce(or_, passed)[: op.lanes]


def _noisy(m: Module, op: Streams, levels: list[Signal], strobes: Strobes, start: int) -> Value:
    """The neuron has its own copy of both long LFSRs, which leap over all the others' turns."""
    length, sides = op.arithmetic.length, []
    for width, seed in NOISE_LFSRS:
        first = sum(
            (seed & row).bit_count() % 2 << n
            for n, row in enumerate(_leap(width, op.turn * length))
        )
        turn, state = (Signal(width, name=name, reset_less=True) for name in ("turn", "state"))
        with m.If(strobes[start].moved):
            following = _mapped(turn, _leap(width, op.turns * length))
            m.d.sync += turn.eq(Mux(strobes[start].cleared, first, following))
        m.d.sync += state.eq(
            Mux(strobes[start].valid, turn, _mapped(state, _leap(width, op.lanes)))
        )
        # A step only shifts a bit in, so the lanes' numbers are overlapping slices.
        fresh = [_leap(width, lane)[0] for lane in range(op.lanes - 1, 0, -1)]
        numbers = staged(m, Cat(_mapped(state, fresh), state))
        sides.append([numbers[n : n + len(levels[0])] for n in range(op.lanes)])
    passed = []
    for level, (low, high) in zip(levels, _slots(op), strict=True):
        held = staged(m, level)
        data = staged(m, Cat(number < held for number in sides[0]))
        passed.append(data & staged(m, Cat((n >= low) & (n < high) for n in sides[1])))
    return reduce(or_, passed)


@cache
def _leap(width: int, steps: int) -> tuple[int, ...]:
    """For each bit of an LFSR, a mask of the bits whose XOR it is, so many steps later."""
    if steps < 2:
        masks = [sum(1 << tap for tap in taps(width)), *(1 << bit for bit in range(width))]
        return tuple(masks[1 - steps :][:width])
    first, then = _leap(width, steps // 2), _leap(width, steps - steps // 2)
    return tuple(reduce(xor, (first[n] for n in range(width) if mask >> n & 1)) for mask in then)


def _mapped(state: Value, masks: Iterable[int]) -> Value:
    return Cat((state & mask).xor() for mask in masks)
