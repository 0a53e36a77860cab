"""What the stages before a reservoir share: a stream of words that know their channel."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import handshake


class InputStageHardware(wiring.Component):
    """Words of `bits` on `i`, `inputs` to a row, become words on `o`.

    `channel` numbers the inputs alone, and `ends_sequence` counts on a row's `last` word. `outputs`
    are the core's last ones.
    """

    i: Any
    o: Any
    outputs: list[Signal]

    def __init__(self, spec: Any, bits: int, inputs: int, outputs: int) -> None:
        self.spec, flags = spec, dict.fromkeys(["last", "feed_back", "ends_sequence"], 1)
        word = data.StructLayout({"data": signed(bits), "channel": range(inputs), **flags})
        streams = {"i": In(handshake(word)), "o": Out(handshake(word))}
        super().__init__(streams | {"outputs": In(signed(bits)).array(outputs)})

    def caught(self, m: Module, wanted: Iterable[int]) -> dict[int, Signal]:
        """Registers with the latest words of some inputs."""
        i = self.i
        return catch(m, wanted, i.p.channel, i.valid & i.ready, i.p.data)

    def append(self, m: Module, word: Value, valid: Value, last: Value) -> Value:
        """Pass rows on, each followed by more words up to a `last`. Returns whether it is due."""
        i, o, due, ends = self.i, self.o, Signal(), Signal()
        with m.If(due):
            m.d.comb += [o.valid.eq(valid), o.p.data.eq(word), o.p.last.eq(last)]
            m.d.comb += o.p.ends_sequence.eq(ends)
            m.d.sync += due.eq(~(o.valid & o.ready & last))
        with m.Else():
            m.d.comb += [o.valid.eq(i.valid), o.p.data.eq(i.p.data), i.ready.eq(o.ready)]
            m.d.sync += [due.eq(i.valid & o.ready & i.p.last), ends.eq(i.p.ends_sequence)]
        return due


def catch(
    m: Module, wanted: Iterable[int], index: Value, strobe: Value, word: Value
) -> dict[int, Signal]:
    """Registers that keep some of a row's words as they pass."""
    registers = {n: Signal(word.shape(), name=f"latest{n}") for n in sorted(wanted)}
    for n, register in registers.items():
        with m.If(strobe & (index == n)):
            m.d.sync += register.eq(word)
    return registers
