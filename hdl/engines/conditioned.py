"""Any core's hardware, with its conditioners in front."""

from itertools import pairwise

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring

from bitpond.hdl.base.lanes import gathered
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.stages.codes import CodesHardware
from bitpond.hdl.stages.conditioner import ConditionerHardware
from bitpond.hdl.stages.decimation import DecimationHardware
from bitpond.model.engines.conditioned import Conditioned
from bitpond.model.engines.memory import WORD_BITS
from bitpond.model.stages.conditioning import Codes, Conditioner, Decimation

CONDITIONERS: dict[type[Conditioner], type[ConditionerHardware]] = {
    Codes: CodesHardware,
    Decimation: DecimationHardware,
}


class ConditionedHardware(CoreHardware):
    """The conditioners work on the next step while the `bare` core works on the last."""

    engine: Conditioned

    def __init__(self, engine: Conditioned, bare: CoreHardware) -> None:
        super().__init__(engine, len(bare.states.data) // WORD_BITS)
        self._bare = bare

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.bare = bare = self._bare
        stages = [CONDITIONERS[type(c[0])](*c) for c in self.engine.core.conditioners()]
        for n, stage in enumerate(stages):
            m.submodules[f"{stage.spec.kind}{n}"] = stage
        wiring.connect(m, wiring.flipped(self.i), stages[0].i)
        for source, sink in pairwise(stages):
            wiring.connect(m, source.o, sink.i)
        words = stages[-1].o
        if bare.engine.whole_rows:
            rows = gathered(m, words, words.p.data, bare.engine.beat_words)
            marks = Signal.like(words.p.marks)
            with m.If(words.ready):
                m.d.sync += marks.eq(words.p.marks)
            m.d.comb += [bare.i.valid.eq(rows.valid), rows.ready.eq(bare.i.ready)]
            m.d.comb += bare.i.p.eq(Cat(rows.p, marks))
        else:
            wiring.connect(m, words, bare.i)
        wiring.connect(m, bare.o, wiring.flipped(self.o))
        wiring.connect(m, bare.states, wiring.flipped(self.states))
        wiring.connect(m, wiring.flipped(self.bus), bare.bus)
        m.d.comb += [
            self.idle.eq(Cat(bare.idle, ~bare.i.valid, *(stage.idle for stage in stages)).all()),
            self.saturated.eq(stages[0].saturated),
        ]
        return m
