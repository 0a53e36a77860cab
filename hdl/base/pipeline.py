"""Small pieces for building pipelines."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, ClockSignal, Const, Instance, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

MULTIPLY_LATENCY = 2
DSP_BITS = 16
LONGEST_CARRY = 40
"""A longer accumulator misses 48 MHz on the slowest iCE40, and is cut in two."""


def handshake(shape: Any) -> Any:
    """The signature of a ready/valid stream."""
    return stream.Signature(shape)


BYTES = handshake(8)


def flow(shape: Any) -> wiring.Signature:
    """A stream that cannot be stalled."""
    return wiring.Signature({"valid": Out(1), "data": Out(shape)})


def named(m: Module, value: Value) -> Value:
    """A value as a wire, so that simulators compute it once however often it is used."""
    wire = Signal(value.shape(), name="wire_")
    m.d.comb += wire.eq(value)
    return wire


def staged(m: Module, value: Value, cycles: int = 1) -> Value:
    """A value, some clocks later. The registers have no reset: a valid bit travels beside them."""
    for _ in range(cycles):
        register = Signal(value.shape(), name="stage", reset_less=True)
        m.d.sync += register.eq(value)
        value = register
    return value


def history(m: Module, strobe: Value, cycles: int) -> Value:
    """Bit n is the strobe as it was n clocks ago, for n up to `cycles`. Reset clears it."""
    past = Signal(cycles)
    m.d.sync += past.eq(Cat(strobe, past))
    return Cat(strobe, past)


def counter(
    m: Module, period: int, advance: Value, *, clear: Value | None = None
) -> tuple[Signal, Value]:
    """A count from 0 to `period` - 1 and round again, and whether it is at its last value."""
    count = Signal(range(period))
    if period == 1:
        return count, Const(1)
    last = Signal()
    with m.If(advance):
        m.d.sync += [count.eq(Mux(last, 0, count + 1)), last.eq(count == period - 2)]
    if clear is not None:
        with m.If(clear):
            m.d.sync += [count.eq(0), last.eq(0)]
    return count, last


def piped(m: Module, source: Any, payload: Value) -> Any:
    """A stream one register after `source`, carrying `payload` in place of the source's own.

    It passes a word every other clock, so that no ready signal runs through it.
    """
    sink = stream.Signature(payload.shape()).create()
    m.d.comb += source.ready.eq(~sink.valid)
    m.d.sync += sink.valid.eq(Mux(sink.valid, ~sink.ready, source.valid))
    with m.If(source.ready):
        m.d.sync += sink.p.eq(payload)
    return sink


class Dsp(wiring.Component):
    """A signed 16 x 16 multiplier with a register on each side, as one DSP block has them.

    In exported Verilog it is a module of its own, which the platform names in `dsp_module`.
    Otherwise Yosys leaves some of the registers outside the block, where nextpnr cannot time it,
    or, given one more register after the product, silently drops the multiplier.
    """

    a: Signal
    b: Signal
    product: Signal

    def __init__(self) -> None:
        operand = In(signed(DSP_BITS))
        super().__init__({"a": operand, "b": operand, "product": Out(signed(2 * DSP_BITS))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if name := getattr(platform, "dsp_module", None):
            ports = {
                "i_clk": ClockSignal(),
                "i_a": self.a,
                "i_b": self.b,
                "o_product": self.product,
            }
            m.submodules.block = Instance(name, **ports)
        else:
            product = staged(m, staged(m, self.a) * staged(m, self.b))
            m.d.comb += self.product.eq(product)
        return m


def multiply(m: Module, name: str, a: Value, b: Value) -> Value:
    """a * b, `MULTIPLY_LATENCY` clocks later, for operands that fit a `Dsp`."""
    m.submodules[f"{name}_dsp"] = dsp = Dsp()
    m.d.comb += [dsp.a.eq(a), dsp.b.eq(b)]
    return narrowed(dsp.product, len(a * b))


def wide_multiply(m: Module, name: str, a: Value, b: Value) -> Value:
    """The same for a signed `a` of up to 31 bits, which may take a second `Dsp` and an adder."""
    if len(a) <= DSP_BITS:
        return multiply(m, name, a, b)
    low = multiply(m, f"{name}_low", a[: DSP_BITS - 1], b)
    high = multiply(m, f"{name}_high", a[DSP_BITS - 1 :].as_signed(), b)
    return narrowed(high.shift_left(DSP_BITS - 1) + low, len(a * b))


def slow_sum(m: Module, a: Value, b: Value) -> Value:
    """a + b in `a`'s signed shape, once both have held for 2 clocks: a half is added in each."""
    half, b = len(a) // 2, (b | Const(0, a.shape()))[: len(a)]
    low = staged(m, a[:half] + b[:half])
    return Cat(
        low[:half], staged(m, (a[half:] + b[half:] + low[half])[: len(a) - half])
    ).as_signed()


def slow_greater(m: Module, a: Value, b: Value) -> Value:
    """a > b for signed values of one width, a clock later: thirds are compared side by side."""
    cuts = [len(a) * n // 3 for n in range(4)]
    greater: Value = Const(0)
    for low, high in pairwise(cuts):
        x, y = (v[low:high].as_signed() if high == len(a) else v[low:high] for v in (a, b))
        greater = staged(m, x > y) | staged(m, x == y) & greater
    return greater


def saturate(value: Value, bits: int) -> Value:
    """The nearest signed number of a width."""
    if len(value) <= bits:
        return value
    sign, spill = value[-1], value[bits - 1 :]
    extreme = Cat((~sign).replicate(bits - 1), sign)
    return Mux(spill.all() | ~spill.any(), value[:bits], extreme).as_signed()


def narrowed(value: Value, bits: int) -> Value:
    """The low bits of a signed value that is known to fit them."""
    return value[:bits].as_signed()


def sum_shape(term: Shape, terms: int) -> Shape:
    """A signed shape that holds any sum of so many terms."""
    return signed(term.width + (terms - 1).bit_length())
