"""Any core's hardware, with its conditioners in front."""

from itertools import pairwise

from amaranth import Cat, Module
from amaranth.lib import wiring

from bitpond.hdl.core import CoreHardware, feed
from bitpond.hdl.stages.codes import CodesHardware
from bitpond.hdl.stages.conditioner import ConditionerHardware
from bitpond.hdl.stages.decimation import DecimationHardware
from bitpond.hdl.stages.limits import LimitsHardware
from bitpond.hdl.stages.sound.filter_bank import FilterBankHardware
from bitpond.model.engines.conditioned import Conditioned
from bitpond.model.engines.memory import WORD_BITS
from bitpond.model.stages.conditioner import Conditioner
from bitpond.model.stages.conditioning import Codes, Decimation, Limits
from bitpond.model.stages.sound.spec import FilterBank

CONDITIONERS: dict[type[Conditioner], type[ConditionerHardware]] = {
    Codes: CodesHardware,
    Limits: LimitsHardware,
    Decimation: DecimationHardware,
    FilterBank: FilterBankHardware,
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
        feed(m, stages[-1].o, bare)
        wiring.connect(m, bare.o, wiring.flipped(self.o))
        wiring.connect(m, bare.states, wiring.flipped(self.states))
        wiring.connect(m, wiring.flipped(self.bus), bare.bus)
        m.d.comb += [
            self.idle.eq(Cat(bare.idle, ~bare.i.valid, *(stage.idle for stage in stages)).all()),
            self.saturated.eq(stages[0].saturated),
        ]
        return m
