"""The two ways in which outputs return to the reservoir."""

from amaranth import Array, Const, Module, Signal, Value
from amaranth.lib import wiring

from bitpond.hdl.base.pipeline import counter, saturate
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.spec import NONE, FreeRun, OutputFeedback

from .words import InputStageHardware


class FreeRunHardware(InputStageHardware):
    """It has no latency."""

    spec: FreeRun

    def elaborate(self, platform: object) -> Module:
        m, word = Module(), self.i.p
        wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
        if set(self.spec.outputs) != {NONE}:
            fed = Array(word.data if n == NONE else self.outputs[n] for n in self.spec.outputs)
            with m.If(word.feed_back):
                m.d.comb += self.o.p.data.eq(fed[word.channel])
        return m


class OutputFeedbackHardware(InputStageHardware):
    """Each output takes one more clock."""

    spec: OutputFeedback

    def elaborate(self, platform: object) -> Module:
        m, o = Module(), self.o
        sent = Signal()
        index, last = counter(m, len(self.spec.outputs), sent)
        word = Value.cast(Array(self.outputs[n] for n in self.spec.outputs)[index])
        m.d.comb += sent.eq(self.append(m, saturate(word, STATE_BITS), Const(1), last) & o.ready)
        return m
