"""The core in Amaranth's own simulator, with no Verilog in between."""

from typing import Any

from amaranth import ClockDomain, Module
from amaranth.sim import Simulator, SimulatorContext

from bitpond.hdl.export.top import AxiCore
from bitpond.hdl.kinds import component
from bitpond.model import Engine
from bitpond.model.engines.memory import WORD_BITS

from .bench import (
    DRIVEN,
    OUT_DATA,
    STATE,
    Job,
    Simulation,
    drive,
    driven_levels,
    empty_pins,
    observe,
    set_watched,
    watched,
)


class AmaranthSimulation(Simulation):
    """About a thousand clocks a second."""

    batch_states = 2000

    def __init__(self, engine: Engine[Any], stalls: float = 0.0) -> None:
        super().__init__(engine, stalls)
        top = Module()
        top.domains.sync = domain = ClockDomain()
        top.submodules.core = ports = AxiCore(component(engine))
        self._driven: list[Any] = [domain.rst, *(getattr(ports, name) for name in DRIVEN[1:])]
        signals = (getattr(ports, name) for name in watched(self.ports.flags_saturation))
        self._watched = [s.as_signed() if n == OUT_DATA else s for n, s in enumerate(signals)]
        self.state_lanes = len(self._watched[STATE]) // WORD_BITS
        self._simulator = Simulator(top)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._bench, background=True)
        self._current: Job | None = None

    async def _bench(self, ctx: SimulatorContext) -> None:
        assert self._current
        pins, held = empty_pins(self._current), [0] * len(DRIVEN)
        while job := self._current:
            drive(job, pins)
            for n, level in enumerate(driven_levels(job, pins)):
                if level != held[n]:  # setting a signal is slow even if nothing changes
                    held[n] = level
                    ctx.set(self._driven[n], level)
            set_watched(job, pins, (await ctx.tick("sync").sample(*self._watched))[2:])
            if not observe(job, pins):
                self._current = None
                await ctx.delay(1e-9)  # hands control back, to resume with the next job

    def simulate(self, job: Job) -> Job:
        self._current = job
        while self._current:
            self._simulator.advance()
        return job
