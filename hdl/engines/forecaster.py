"""The forecaster: input words, through the reservoir and the readout, to output words."""

from itertools import pairwise
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring

from bitpond.hdl.base.memory import attach, borrow
from bitpond.hdl.base.pipeline import counter, history, staged
from bitpond.hdl.core import MARKS
from bitpond.hdl.network.reservoir import STATE
from bitpond.hdl.readout.dot import Dot, Rescale
from bitpond.hdl.readout.gate import GateHardware
from bitpond.hdl.readout.lms import LmsHardware
from bitpond.hdl.stages.anchors import AnchorsHardware
from bitpond.hdl.stages.differencing import DifferencingHardware
from bitpond.hdl.stages.envelopes import EnvelopesHardware
from bitpond.hdl.stages.feedback import FreeRunHardware, OutputFeedbackHardware
from bitpond.hdl.stages.words import InputStageHardware, catch
from bitpond.hdl.stdp.plasticity import Plasticity
from bitpond.model import Forecaster, Lms, Stdp
from bitpond.model.readout.spec import BIAS_FEATURES
from bitpond.model.stages.spec import NONE, Differencing, Envelopes, OutputFeedback

from .serial import SerialHardware

STAGES: dict[type, type[InputStageHardware]] = {
    Differencing: DifferencingHardware,
    Envelopes: EnvelopesHardware,
    OutputFeedback: OutputFeedbackHardware,
}


class ForecasterHardware(SerialHardware):
    """The first output is summed as the states are made. Each further one reads them back, which
    takes another clock per node. The next row starts while the last output is being rescaled,
    unless it needs that output. With a gate, the first output too waits for all the states. LMS and
    STDP each take another clock per node, side by side.
    """

    core: Forecaster

    def elaborate(self, platform: object) -> Module:
        core, ports = self.core, self.core.ports
        peek = Signal(range(ports.states))
        m = self.reservoir_module(peek)
        reservoir, anchored = self.reservoir, set(core.anchors) != {NONE}

        length = len(BIAS_FEATURES) + ports.states
        m.submodules.dot = dot = Dot(STATE, length, self.regions["readout"])
        m.submodules.rescale = rescale = Rescale(
            dot.o.p.shape(), core.word_bits, with_offset=anchored
        )
        attach(m, self.contents, dot, "readout")
        wiring.connect(m, dot.o, rescale.i)
        summed, sent = dot.o.valid & dot.o.ready, self.o.valid & self.o.ready
        summing, last_sum = counter(m, ports.output_words, summed)
        sending, last_sent = counter(m, ports.output_words, sent)
        shifts = self.contents.port("shifts")
        m.d.comb += [
            rescale.shift.eq(shifts.data.shift),
            self.o.valid.eq(rescale.o.valid),
            self.o.p.data.eq(rescale.o.p),
            self.o.p.last.eq(last_sent),
            rescale.o.ready.eq(self.o.ready),
        ]

        needed = {*core.feedback, *core.output_feedback, *range(core.target_words)} - {NONE}
        answers = catch(m, needed, sending, sent, self.o.p.data)
        words, anchors = self._input_stages(m, answers)
        m.d.comb += [anchors.output.eq(sending), rescale.offset.eq(anchors.offset)]
        admit, started, restart = Signal(), Signal(), Signal()
        marks: Any = Signal(MARKS)
        taken, channel, last_channel = words.valid, words.p.channel, words.p.last
        m.d.comb += taken.eq(self.i.valid & admit)

        scan = Signal()
        scanned, last_scanned = counter(m, ports.states, scan)
        replayed = history(m, scan, 1)[-1]
        fed_state = replayed if core.gate.nodes else reservoir.o.valid | replayed
        m.d.comb += [
            peek.eq(scanned),
            dot.i.valid.eq(fed_state),
            dot.i.data.eq(Mux(replayed, reservoir.peek.data, reservoir.o.data)),
            shifts.addr.eq(summing),
        ]
        if core.gate.nodes:
            m.submodules.gate = gate = GateHardware(core.gate, ports.states)
            wiring.connect(m, reservoir.o, gate.i)
            first_rows = range(0, len(core.readout.weights), ports.output_words)
            m.d.comb += [
                dot.rewind.eq(gate.o.valid),
                dot.start.eq(Array(row * length for row in first_rows)[gate.o.data]),
                shifts.addr.eq(staged(m, Array(first_rows)[gate.o.data] + summing)),
            ]
        quiet = reservoir.idle & rescale.i.ready
        adapting = (
            self._adapt_synapses(m, core.stdp, started, marks, restart) if core.stdp else Const(0)
        )
        teach, taught, learning = Signal(), Value.cast(0), Value.cast(0)
        if core.lms:
            taught, learning = self._adapt_readout(m, core.lms, teach, started, answers, peek)
        m.d.comb += self.i.ready.eq(admit | teach & ~learning)
        first_state = "targets" if core.lms else "row"
        with m.FSM():
            if core.lms:
                with m.State("targets"):
                    m.d.comb += [teach.eq(quiet), self.idle.eq(quiet & ~adapting & ~learning)]
                    with m.If(taught):
                        m.next = "row"
            with m.State("row"):
                wait = (
                    self.i.p.marks.feed_back | anchored | bool(core.output_feedback)
                ) & ~rescale.i.ready
                m.d.comb += admit.eq(words.ready & ~wait & ~learning & (~adapting | (channel != 0)))
                m.d.comb += self.idle.eq(quiet & ~adapting & (channel == 0) & (not core.lms))
                with m.If(taken & last_channel):
                    m.d.sync += marks.eq(self.i.p.marks)
                    m.next = "gate" if core.gate.nodes else "finish"
            with m.State("gate"), m.If(dot.rewind):
                m.next = "scan"
            with m.State("scan"):
                m.d.comb += scan.eq(1)
                with m.If(last_scanned):
                    m.next = "finish"
            with m.State("finish"), m.If(summed):
                m.d.sync += started.eq(1)
                with m.If(~last_sum):
                    m.next = "scan"
                with m.Elif(marks.end_sequence):
                    m.next = "restart"
                with m.Else():
                    m.next = first_state
            with m.State("restart"), m.If(rescale.i.ready & ~adapting):
                m.d.comb += restart.eq(1)
                m.d.sync += [started.eq(0), *(answer.eq(0) for answer in answers.values())]
                m.next = first_state

        # The bias's constants follow the last state.
        after = history(m, fed_state & counter(m, ports.states, fed_state)[1], len(BIAS_FEATURES))
        for due, constant in zip(after[1:], BIAS_FEATURES, strict=True):
            with m.If(due):
                m.d.comb += [dot.i.valid.eq(1), dot.i.data.eq(constant)]
        return m

    def _input_stages(self, m: Module, answers: dict[int, Signal]) -> tuple[Any, AnchorsHardware]:
        """Chain the stages to the reservoir. Returns the first one's words, but for `valid`."""
        core, sink = self.core, self.reservoir.i
        free_run, *rest = core.before  # the anchors are words as they leave it
        sizes = (core.word_bits, core.inputs, core.outputs)
        anchors = AnchorsHardware(*core.after, *sizes)
        stages = [FreeRunHardware(free_run, *sizes), anchors]
        stages += [STAGES[type(spec)](spec, *sizes) for spec in rest]
        for stage in stages:
            m.submodules[type(stage.spec).__name__.lower()] = stage
            m.d.comb += [stage.outputs[n].eq(answer) for n, answer in answers.items()]
        for source, stage in pairwise(stages):
            wiring.connect(m, source.o, stage.i)
        first, last, marks = stages[0].i, stages[-1].o, self.i.p.marks
        place = Cat(counter(m, core.inputs, first.valid))
        m.d.comb += [
            first.p.eq(Cat(self.i.p.data, place, marks.feed_back, marks.end_sequence)),
            sink.valid.eq(last.valid),
            sink.p.data.eq(last.p.data),
            sink.p.ends_sequence.eq(last.p.ends_sequence),
            last.ready.eq(sink.ready),
        ]
        return first, anchors

    def _adapt_synapses(
        self, m: Module, rule: Stdp, started: Value, marks: Any, restart: Value
    ) -> Value:
        """Add STDP. Returns whether it is busy."""
        assert self.core.network
        stdp = Plasticity(rule, self.core.network, self.regions)
        m.submodules.stdp = ResetInserter(staged(m, restart))(stdp)
        wiring.connect(m, self.reservoir.o, stdp.i)
        wiring.connect(m, stdp.update, self.contents.port("weights_update"))
        for name in ("sources", "weights"):
            borrow(m, self.contents.port(name), getattr(stdp, name), stdp.adapting)
        m.d.comb += [stdp.first.eq(~started), stdp.frozen.eq(marks.freeze_synapses)]
        return stdp.busy

    def _adapt_readout(
        self,
        m: Module,
        spec: Lms,
        teach: Value,
        started: Value,
        answers: dict[int, Signal],
        peek: Signal,
    ) -> tuple[Value, Value]:
        """Add LMS, which takes targets while `teach`. Returns (took the last one, is busy)."""
        core, marks = self.core, self.i.p.marks
        m.submodules.lms = lms = LmsHardware(
            core.ports.states, core.word_bits, spec.shift, self.regions["readout"]
        )
        taken = lms.i.valid & lms.i.ready
        output, last = counter(m, core.target_words, taken)
        error = self.i.p.data - Array(answers.values())[output]
        m.d.comb += [
            lms.i.valid.eq(self.i.valid & teach),
            lms.i.p.eq(Mux(started & ~marks.feed_back & ~marks.freeze_readout, error, 0)),
            lms.peek.data.eq(self.reservoir.peek.data),
        ]
        with m.If(~lms.i.ready):
            m.d.comb += peek.eq(lms.peek.addr)
        borrow(m, self.contents.port("readout"), lms.readout, ~lms.i.ready)
        wiring.connect(m, lms.update, self.contents.port("readout_update"))
        return taken & last, ~lms.i.ready
