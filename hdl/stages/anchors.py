"""The input words that are added back to outputs."""

from amaranth import Array, Module, Signal, signed
from amaranth.lib import wiring

from bitpond.model.stages.spec import NONE, Anchors

from .words import InputStageHardware


class AnchorsHardware(InputStageHardware):
    """It passes words on as they are, and gives the `offset` for the `output` of that number."""

    spec: Anchors

    def __init__(self, spec: Anchors, bits: int, inputs: int, outputs: int) -> None:
        super().__init__(spec, bits, inputs, outputs)
        self.output, self.offset = Signal(range(outputs)), Signal(signed(bits))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
        words = self.caught(m, set(self.spec.inputs) - {NONE})
        m.d.comb += self.offset.eq(Array(words.get(c, 0) for c in self.spec.inputs)[self.output])
        return m
