"""The PLL matcher: detune the slaves, let them lock, and count the pairs that slipped."""

from amaranth import Const, Module, Mux, Signal
from amaranth.lib import wiring

from bitpond.hdl.base.memory import Contents
from bitpond.hdl.base.pipeline import MULTIPLY_LATENCY, counter, history, multiply, saturate, staged
from bitpond.hdl.core import CoreHardware
from bitpond.model.pll.matcher import DETUNING_BITS, GAIN_FRACTION, PULL, PllMatcherCore

from .bank import PllBank


class PllMatcherHardware(CoreHardware):
    """A step takes a clock for each pixel, and 15 more."""

    core: PllMatcherCore

    def elaborate(self, platform: object) -> Module:
        m, core, pixels = Module(), self.core, self.core.pixels
        m.submodules.bank = bank = PllBank(pixels, 3, detuned=True)
        m.submodules.contents = contents = Contents(self.regions, self.bus_signature)
        wiring.connect(m, wiring.flipped(self.bus), contents.bus)

        taken, pattern = self.i.valid & self.i.ready, contents.port("pattern")
        pixel, last_pixel = counter(m, pixels, taken)
        deviation = staged(m, staged(m, self.i.p.data) - pattern.data.word.as_signed())
        detuning = multiply(m, "gain", deviation.shift_right(1), Const(core.gain))
        m.d.comb += [
            pattern.addr.eq(pixel),
            bank.load.valid.eq(history(m, taken, MULTIPLY_LATENCY + 3)[-1]),
        ]
        m.d.sync += bank.load.data.detuning.eq(
            saturate(detuning.shift_right(GAIN_FRACTION), DETUNING_BITS)
        )

        # A slave's partner passes a clock after it if its number is even, and else a clock before.
        slave, _ = counter(m, pixels, bank.output.valid)
        odd, shift = staged(m, slave[0]), core.coupling_shift
        for name, heard, master in [("cosine", bank.i, PULL), ("sine", bank.q, 0)]:
            passing = Mux(bank.output.valid, bank.output.data[name].shift_right(shift), 0)
            m.d.sync += heard.eq(master + staged(m, Mux(odd, staged(m, passing, 2), passing)))

        judged, failed, failures = Signal(), Signal(), Signal(range(core.pairs + 1))
        loop, last_loop = counter(m, pixels, judged)
        _, last_step = counter(m, core.steps + 1, bank.done)
        m.d.comb += [
            bank.peek.addr.eq(Mux(self.bus.enable, self.bus.row, loop)),
            contents.state.eq(bank.peek.data.phase),
        ]
        m.d.sync += self.states.valid.eq(0)

        with m.FSM():
            with m.State("load"):
                m.d.comb += [self.i.ready.eq(1), self.idle.eq(pixel == 0)]
                m.d.sync += failures.eq(0)
                with m.If(taken & last_pixel):
                    m.next = "lock"
            with m.State("lock"), m.If(bank.done):
                m.d.comb += bank.start.eq(~last_step)
                with m.If(last_step):
                    m.next = "fetch"
            with m.State("fetch"):
                m.next = "detect"
            with m.State("detect"):
                m.d.sync += [self.states.valid.eq(1), self.states.data.eq(bank.peek.data.phase)]
                m.d.sync += failed.eq(failed | bank.peek.data.slipped)
                with m.If(loop[0] | last_loop):
                    m.next = "pair"
                with m.Else():
                    m.d.comb += judged.eq(1)
                    m.next = "fetch"
            with m.State("pair"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.data.eq(failed), judged.eq(self.o.ready)]
                with m.If(self.o.ready):
                    m.d.sync += [failures.eq(failures + failed), failed.eq(0)]
                    with m.If(last_loop):
                        m.next = "count"
                    with m.Else():
                        m.next = "fetch"
            with m.State("count"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.data.eq(failures)]
                m.d.sync += failed.eq(failures > core.max_failures)
                with m.If(self.o.ready):
                    m.next = "decide"
            with m.State("decide"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.data.eq(~failed), self.o.p.last.eq(1)]
                with m.If(self.o.ready):
                    m.d.sync += failed.eq(0)
                    m.next = "load"
        return m
