"""What a forecaster does with input words before its reservoir sees them."""

from collections.abc import Mapping
from typing import Any

from amaranth import Array, Cat, Const, Module, Signal, Value

from bitpond.hdl.base.pipeline import piped, saturate
from bitpond.model.network.arithmetic import STATE_BITS


def feed(
    m: Module,
    source: Any,
    sink: Any,
    word: Value,
    ends: Value,
    bases: Mapping[int, Value],
    channel: Value,
) -> None:
    """Pass a word on, less its channel's base if it has one, and saturated to a state."""
    if bases:
        base = Array(bases.get(c, Const(0)) for c in range(1 << len(channel)))[channel]
        source = piped(m, source, Cat(ends, word, (base + 0)[: len(word)]))
        ends, now, base = source.p[0], source.p[1:][: len(word)], source.p[1 + len(word) :]
        word = now.as_signed() - base.as_signed()
    source = piped(m, source, Cat(ends, word))
    m.d.comb += [
        sink.valid.eq(source.valid),
        sink.p.data.eq(saturate(source.p[1:].as_signed(), STATE_BITS)),
        sink.p.ends_sequence.eq(source.p[0]),
        source.ready.eq(sink.ready),
    ]


def latest_words(
    m: Module, wanted: set[int], index: Value, strobe: Value, word: Value
) -> dict[int, Signal]:
    """Registers that catch some of a row's words as they pass."""
    registers = {n: Signal(word.shape(), name=f"latest{n}") for n in sorted(wanted)}
    for n, register in registers.items():
        with m.If(strobe & (index == n)):
            m.d.sync += register.eq(word)
    return registers
