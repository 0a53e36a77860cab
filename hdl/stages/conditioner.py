"""What the conditioners share: a core's input stream on either side."""

from typing import Any

from amaranth import Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import handshake
from bitpond.hdl.core import MARKS


class ConditionerHardware(wiring.Component):
    """Gives rows of `words` words of `bits` bits. Every word of a row carries the row's marks.

    It is `idle` when all that its whole rows will give has been taken.
    """

    i: Any
    o: Any
    idle: Signal
    saturated: Signal

    def __init__(self, spec: Any, words: int, bits: int) -> None:
        self.spec, self.words, self.bits = spec, words, bits
        taken, given = (
            handshake(data.StructLayout({"data": signed(width), "marks": MARKS}))
            for width in (spec.taken(words, bits)[1], bits)
        )
        super().__init__({"i": In(taken), "o": Out(given), "idle": Out(1), "saturated": Out(1)})
