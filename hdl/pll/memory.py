"""The PLL associative memory: load an image, step the loops until quiet, and name the result."""

from amaranth import Array, Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring

from bitpond.hdl.base.memory import Contents, attach
from bitpond.hdl.base.pipeline import counter, history, staged
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.lfsr import Lfsr
from bitpond.model.pll.memory import (
    NUDGE_LFSR,
    NUDGE_SHIFT,
    QUIET_BITS,
    QUIET_STEPS,
    VERDICT,
    PllMemoryCore,
)

from .bank import PllBank, phasor
from .coupling import Coupling


class PllMemoryHardware(CoreHardware):
    """A step takes a clock for each pixel and each pair of patterns, and about 30 more."""

    core: PllMemoryCore

    def elaborate(self, platform: object) -> Module:
        m, core, pixels = Module(), self.core, self.core.pixels
        m.submodules.bank = bank = PllBank(pixels, Coupling.latency(core))
        m.submodules.coupling = coupling = Coupling(core, self.regions, bank.lag + 2)
        m.submodules.contents = contents = Contents(self.regions, self.bus_signature)
        wiring.connect(m, wiring.flipped(self.bus), contents.bus)
        attach(m, contents, coupling, "patterns", "couplings")

        taken = self.i.valid & self.i.ready
        pixel, last_pixel = counter(m, pixels, taken)
        nudges = Lfsr(*NUDGE_LFSR, with_zero=False)
        m.submodules.nudges = ResetInserter(~self.i.ready)(nudges)
        blackness = Cat(~self.i.p.data[1:-1], self.i.p.data[-1])
        m.d.sync += bank.load.valid.eq(taken)
        nudge = self.i.p.data.shift_right(NUDGE_SHIFT)
        m.d.sync += bank.load.data.phase.eq(blackness + Mux(nudges.number[0], ~nudge, nudge))

        # The last phases are read twice more: to be set against each pattern, and to be sent.
        naming, sent = Signal(), self.o.valid & self.o.ready
        named, last_named = counter(m, pixels, naming)
        word, last_word = counter(m, pixels + len(VERDICT), sent)
        phase, reading, first = bank.peek.data.phase, history(m, naming, 3), Signal.like(bank.i)
        with m.If(staged(m, naming & (named == 0))):
            m.d.sync += first.eq(phase)
        apart = staged(m, (staged(m, phase) - first)[len(phase) - 2 : len(phase)])
        unlike = apart.xor()

        cosine, sine = phasor(m, "oscillator", bank.written.data.phase)
        m.d.comb += [
            nudges.advance.eq(taken),
            bank.peek.addr.eq(Mux(self.bus.enable, self.bus.row, Mux(naming, named, word))),
            contents.state.eq(phase),
            self.states.valid.eq(reading[1]),
            self.states.data.eq(Mux(reading[1], phase, 0)),
            coupling.listener.valid.eq(bank.output.valid),
            coupling.listener.data.eq(bank.output.data),
            Cat(bank.i, bank.q).eq(Cat(coupling.i, coupling.q)),
            coupling.speaker.valid.eq(history(m, bank.written.valid, 2)[-1] | reading[3]),
            coupling.speaker.data.eq(Mux(reading[3], Mux(unlike, -1, 1), Cat(cosine, sine))),
        ]

        steps, quiet, moving = (
            Signal(range(core.steps + 1)),
            Signal(range(QUIET_STEPS + 1)),
            Signal(),
        )
        spill, settled = bank.written.data.speed[QUIET_BITS:], staged(m, quiet == QUIET_STEPS)
        with m.If(bank.written.valid & spill.any() & ~spill.all()):
            m.d.sync += moving.eq(1)
        stepped = history(m, bank.done, 1)[-1]
        finished = staged(m, settled | (steps == core.steps))
        verdict = Array(
            [coupling.nearest, staged(m, (pixels - coupling.agreement) >> 1), steps, settled]
        )
        is_pixel, fetched = staged(m, word < pixels), Signal(4)
        m.d.sync += fetched.eq(Cat(1, fetched))
        m.d.comb += self.o.p.last.eq(last_word)

        with m.FSM():
            with m.State("load"):
                m.d.comb += [self.i.ready.eq(1), self.idle.eq(pixel == 0)]
                m.d.sync += [steps.eq(0), quiet.eq(0)]
                with m.If(taken & last_pixel):
                    m.next = "couple"
            with m.State("couple"), m.If(coupling.ready):
                m.d.sync += [moving.eq(0), naming.eq(finished)]
                m.d.comb += bank.start.eq(~finished)
                with m.If(finished):
                    m.next = "name"
                with m.Else():
                    m.next = "step"
            with m.State("step"), m.If(stepped):
                m.d.sync += [steps.eq(steps + 1), quiet.eq(Mux(moving, 0, quiet + 1))]
                m.next = "couple"
            with m.State("name"):
                m.d.sync += [naming.eq(naming & ~last_named), fetched.eq(0)]
                with m.If(coupling.ready):
                    m.next = "fetch"
            with m.State("fetch"), m.If(fetched[2]):
                m.d.sync += self.o.p.data.eq(
                    Mux(is_pixel, unlike == coupling.inverted, verdict[(word - pixels)[:2]])
                )
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                m.d.sync += fetched.eq(0)
                with m.If(self.o.ready & last_word):
                    m.next = "load"
                with m.Elif(self.o.ready):
                    m.next = "fetch"
        return m
