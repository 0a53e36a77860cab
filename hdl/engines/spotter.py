"""The spotter: a word finder in front of any classifier's hardware."""

from amaranth import Module, Mux
from amaranth.lib import wiring

from bitpond.hdl.base.pipeline import counter, staged
from bitpond.hdl.core import CoreHardware, feed
from bitpond.hdl.stages.sound.word_finder import WordFinderHardware
from bitpond.model import Spotter
from bitpond.model.engines.memory import STATES_COLUMN
from bitpond.model.engines.spotter import SerialSpotter


class SpotterHardware(CoreHardware):
    """An answer is the finder's two ages, and then the classifier's row or else "no word"."""

    core: Spotter

    def __init__(self, engine: SerialSpotter, classifier: CoreHardware) -> None:
        super().__init__(engine)
        self._classifier = classifier

    def elaborate(self, platform: object) -> Module:
        m, core, o = Module(), self.core, self.o
        m.submodules.classifier = classifier = self._classifier
        m.submodules.finder = finder = WordFinderHardware(
            core.finder, core.bands, len(core.weights)
        )
        wiring.connect(m, wiring.flipped(self.i), finder.i)
        feed(m, finder.o, classifier)
        m.d.comb += [self.states.valid.eq(self.i.valid & self.i.ready)]
        m.d.comb += [self.states.data.eq(self.i.p.data), finder.peek.addr.eq(self.bus.row)]
        for name in ("enable", "column", "row", "write", "w_data"):
            m.d.comb += getattr(classifier.bus, name).eq(getattr(self.bus, name))
        peeking, level = staged(m, self.bus.column == STATES_COLUMN), staged(m, finder.peek.data)
        m.d.comb += self.bus.r_data.eq(Mux(peeking, level, classifier.bus.r_data))

        verdict = finder.verdict
        with m.FSM() as fsm:
            with m.State("first"):
                m.d.comb += [o.valid.eq(verdict.valid), o.p.data.eq(verdict.p.first)]
                with m.If(verdict.valid & o.ready):
                    m.next = "last"
            with m.State("last"):
                m.d.comb += [o.valid.eq(1), o.p.data.eq(verdict.p.last), verdict.ready.eq(o.ready)]
                with m.If(o.ready):
                    m.next = "none"
                    with m.If(verdict.p.found):
                        m.next = "word"
            with m.State("word"):
                wiring.connect(m, classifier.o, wiring.flipped(o))
                with m.If(classifier.o.valid & o.ready & o.p.last):
                    m.next = "first"
            with m.State("none"):
                _, last = counter(m, core.classes + 1, o.ready)
                m.d.comb += [o.valid.eq(1), o.p.last.eq(last)]
                m.d.comb += o.p.data.eq(Mux(last, core.classes - 1, 0))
                with m.If(o.ready & last):
                    m.next = "first"
        m.d.comb += self.idle.eq(finder.idle & classifier.idle & fsm.ongoing("first"))
        return m
