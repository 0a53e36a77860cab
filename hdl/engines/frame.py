"""The time-delay classifier: frames in, one in each transfer, and decisions out."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered

from bitpond.hdl.base.memory import Contents
from bitpond.hdl.base.pipeline import counter
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.delay.loop import LoopHardware
from bitpond.model.engines.frame import UNANSWERED, FrameClassifier
from bitpond.model.network.arithmetic import STATE_BITS

from .scorer import Scorer


class FrameHardware(CoreHardware):
    """A frame takes K / `lanes` clocks, and words follow one another with no gap.

    Only a frame that ends a segment can be held up: while the last segment is being scored, or
    while earlier answers have not been taken.
    """

    engine: FrameClassifier

    def __init__(self, engine: FrameClassifier) -> None:
        super().__init__(engine, state_lanes=engine.lanes)

    def elaborate(self, platform: object) -> Module:
        m, engine, core, marks = Module(), self.engine, self.core, self.i.p.marks
        m.submodules.loop = loop = LoopHardware(engine.loop, engine.lanes)
        m.submodules.scorer = scorer = Scorer(engine)
        m.submodules.answers = answers = SyncFIFOBuffered(
            width=scorer.word.size, depth=UNANSWERED * core.ports.output_words
        )
        m.submodules.contents = contents = Contents({}, self.bus_signature)
        wiring.connect(m, wiring.flipped(self.bus), contents.bus)

        segment, unanswered = Signal(range(core.segments)), Signal(range(UNANSWERED + 1))
        scoring = Signal()
        _, scored = counter(m, engine.scoring_clocks - 1, scoring)
        closes = marks.end_sequence | marks.end_segment & (segment != core.segments - 1)
        held, taken = closes & (scoring | (unanswered == UNANSWERED)), self.i.valid & self.i.ready
        answered = self.o.valid & self.o.ready & self.o.p.last
        m.d.sync += unanswered.eq(unanswered + (taken & marks.end_sequence) - answered)
        m.d.sync += scoring.eq(taken & closes | scoring & ~scored)
        with m.If(taken & closes):
            m.d.sync += segment.eq(Mux(marks.end_sequence, 0, segment + 1))

        answer = scorer.word(Mux(answers.r_rdy, answers.r_data, 0))  # never undefined
        spare = STATE_BITS - engine.loop.width
        m.d.comb += [
            loop.i.valid.eq(self.i.valid & ~held),
            loop.i.p.eq(Cat(self.i.p.data, closes, marks.end_sequence)),
            self.i.ready.eq(loop.i.ready & ~held),
            Cat(scorer.tag, *scorer.states).eq(Cat(loop.tag, *loop.states)),
            self.states.valid.eq(loop.tag.valid),
            self.states.data.eq(Cat(state.shift_left(spare) for state in loop.states)),
            loop.peek.addr.eq(self.bus.row),
            contents.state.eq(loop.peek.data),
            answers.w_en.eq(scorer.o.valid),
            answers.w_data.eq(scorer.o.data),
            answers.r_en.eq(self.o.ready),
            self.o.valid.eq(answers.r_rdy),
            self.o.p.data.eq(answer.data),
            self.o.p.last.eq(answer.last),
            self.idle.eq(loop.idle & (unanswered == 0)),
        ]
        return m
