"""The forecaster: input words, through the reservoir and the readout, to output words."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from bitpond.model import Forecaster
from bitpond.model.arithmetic import STATE_BITS
from bitpond.model.forecaster import BIAS_FEATURES, NONE

from .memory import attach
from .pipeline import counter, handshake, history, piped, saturate
from .readout import Dot, Rescale
from .reservoir import STATE
from .reservoir_core import ReservoirCoreHardware


class ForecasterHardware(ReservoirCoreHardware):
    """The first output is summed as the states are made. Each further one reads them back, which
    takes another clock per node. The next row starts while the last output is being rescaled,
    unless it needs that output.
    """

    core: Forecaster

    def elaborate(self, platform: object) -> Module:
        core, ports = self.core, self.core.ports
        peek = Signal(range(ports.states))
        m = self.reservoir_module(peek)
        reservoir, anchored = self.reservoir, set(core.anchors) - {NONE}

        length = len(BIAS_FEATURES) + ports.states
        m.submodules.dot = dot = Dot(STATE, length, self.regions["readout"])
        m.submodules.rescale = rescale = Rescale(
            dot.o.p.shape(), core.word_bits, with_offset=bool(anchored)
        )
        attach(m, self.contents, dot, "readout")
        wiring.connect(m, dot.o, rescale.i)
        summed, sent = dot.o.valid & dot.o.ready, self.o.valid & self.o.ready
        summing, last_sum = counter(m, ports.output_words, summed)
        sending, last_sent = counter(m, ports.output_words, sent)
        shifts = self.contents.shifts  # type: ignore[attr-defined]
        m.d.comb += [
            shifts.addr.eq(summing),
            rescale.shift.eq(shifts.data.shift),
            self.o.valid.eq(rescale.o.valid),
            self.o.p.data.eq(rescale.o.p),
            self.o.p.last.eq(last_sent),
            rescale.o.ready.eq(self.o.ready),
        ]

        # The latest input words and output words, where something needs them.
        taken, started, ended = self.i.valid & self.i.ready, Signal(), Signal()
        channel, last_channel = counter(m, ports.input_words, taken)
        word = self.i.p.data
        answers = _latest(m, set(core.feedback) - {NONE}, sending, sent, self.o.p.data)
        if answers:
            fed = Array(answers.get(output, word) for output in core.feedback)[channel]
            word = Mux(self.i.p.marks.feed_back, fed, word)
        words = _latest(m, anchored | set(core.differenced), channel, taken, word)
        m.d.comb += rescale.offset.eq(Array(words.get(c, 0) for c in core.anchors)[sending])

        admitted = handshake(0).create()
        m.d.comb += admitted.valid.eq(taken)
        self._feed(m, admitted, word, channel, words, started)

        scan = Signal()
        scanned, last_scanned = counter(m, ports.states, scan)
        replayed = history(m, scan, 1)[-1]
        m.d.comb += [
            peek.eq(scanned),
            dot.i.valid.eq(reservoir.o.valid | replayed),
            dot.i.data.eq(Mux(replayed, reservoir.peek.data, reservoir.o.data)),
        ]
        with m.FSM():
            with m.State("row"):
                wait = (self.i.p.marks.feed_back | bool(anchored)) & ~rescale.i.ready
                m.d.comb += self.i.ready.eq(admitted.ready & ~wait)
                m.d.comb += self.idle.eq(reservoir.idle & rescale.i.ready & (channel == 0))
                with m.If(taken & last_channel):
                    m.d.sync += ended.eq(self.i.p.marks.end_sequence)
                    m.next = "finish"
            with m.State("scan"):
                m.d.comb += scan.eq(1)
                with m.If(last_scanned):
                    m.next = "finish"
            with m.State("finish"), m.If(summed):
                m.d.sync += started.eq(1)
                with m.If(~last_sum):
                    m.next = "scan"
                with m.Elif(ended):
                    m.next = "restart"
                with m.Else():
                    m.next = "row"
            with m.State("restart"), m.If(rescale.i.ready):
                m.d.sync += [started.eq(0), *(answer.eq(0) for answer in answers.values())]
                m.next = "row"

        # The bias's constants follow the last state.
        fed_state = reservoir.o.valid | replayed
        after = history(m, fed_state & counter(m, ports.states, fed_state)[1], len(BIAS_FEATURES))
        for due, constant in zip(after[1:], BIAS_FEATURES, strict=True):
            with m.If(due):
                m.d.comb += [dot.i.valid.eq(1), dot.i.data.eq(constant)]
        return m

    def _feed(
        self,
        m: Module,
        source: Any,
        word: Value,
        channel: Value,
        words: dict[int, Signal],
        started: Value,
    ) -> None:
        """Take differences where the design wants them, and saturate into the reservoir."""
        core, ends = self.core, self.i.p.marks.end_sequence
        if core.differenced:
            bases = Array(
                Mux(started, words[c], word) if c in core.differenced else Const(0)
                for c in range(core.ports.input_words)
            )
            source = piped(m, source, Cat(ends, word, (bases[channel] + 0)[: len(word)]))
            ends, now, base = source.p[0], source.p[1:][: len(word)], source.p[1 + len(word) :]
            word = now.as_signed() - base.as_signed()
        source = piped(m, source, Cat(ends, word))
        m.d.comb += [
            self.reservoir.i.valid.eq(source.valid),
            self.reservoir.i.p.data.eq(saturate(source.p[1:].as_signed(), STATE_BITS)),
            self.reservoir.i.p.ends_sequence.eq(source.p[0]),
            source.ready.eq(self.reservoir.i.ready),
        ]


def _latest(
    m: Module, wanted: set[int], index: Value, strobe: Value, word: Value
) -> dict[int, Signal]:
    """Registers that catch some of a row's words as they pass."""
    registers = {n: Signal(word.shape(), name=f"latest{n}") for n in sorted(wanted)}
    for n, register in registers.items():
        with m.If(strobe & (index == n)):
            m.d.sync += register.eq(word)
    return registers
