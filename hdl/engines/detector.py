"""The detector: states, their residuals, the monitors' score, and the alarm."""

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import wiring

from bitpond.hdl.base.memory import attach
from bitpond.hdl.base.pipeline import counter
from bitpond.hdl.stages.monitors import AlarmHardware, MonitorsHardware, ResidualsHardware
from bitpond.model import Detector

from .serial import SerialHardware


class DetectorHardware(SerialHardware):
    """A step of the reservoir is followed by a clock for each term of each residual."""

    core: Detector

    def elaborate(self, platform: object) -> Module:
        core, nodes = self.core, self.core.ports.states
        residuals = ResidualsHardware(self.regions["terms"], core.nodes.shape[1] + 1, nodes)
        monitors, alarm = MonitorsHardware(core.monitors, core.ends), AlarmHardware(core.alarm)
        m, reservoir = self.reservoir_module(residuals.peek.addr), self.reservoir
        ends, restart = Signal(), Signal()
        m.submodules.residuals = residuals
        m.submodules.monitors, m.submodules.alarm = map(ResetInserter(restart), (monitors, alarm))
        attach(m, self.contents, residuals, "terms")
        wiring.connect(m, residuals.o, monitors.i)
        wiring.connect(m, monitors.o, alarm.i)
        taken = self.i.valid & self.i.ready
        channel, last_channel = counter(m, core.ports.input_words, taken)
        m.d.comb += [
            reservoir.i.p.data.eq(self.i.p.data),
            reservoir.i.p.ends_sequence.eq(self.i.p.marks.end_sequence),
            residuals.peek.data.eq(reservoir.peek.data),
            monitors.skip.eq(ends & core.skips_last),
            self.o.p.data.eq(monitors.o.data),
        ]
        m.d.sync += restart.eq(0)
        with m.FSM():
            with m.State("row"):
                m.d.comb += [
                    reservoir.i.valid.eq(self.i.valid),
                    self.i.ready.eq(reservoir.i.ready),
                    self.idle.eq(reservoir.idle & (channel == 0)),
                ]
                with m.If(taken & last_channel):
                    m.d.sync += ends.eq(self.i.p.marks.end_sequence)
                    m.next = "step"
            with m.State("step"), m.If(reservoir.idle):
                m.d.comb += residuals.start.eq(1)
                m.next = "scan"
            with m.State("scan"), m.If(alarm.o.valid):
                m.next = "score"
            with m.State("score"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "alarm"
            with m.State("alarm"):
                m.d.comb += [self.o.valid.eq(1), self.o.p.last.eq(1)]
                m.d.comb += self.o.p.data.eq(alarm.o.data)
                with m.If(self.o.ready):
                    m.d.sync += restart.eq(ends)
                    m.next = "row"
        return m
