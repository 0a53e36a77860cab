"""What the cores built on a reservoir have in common."""

from amaranth import Module, Mux, Value
from amaranth.lib import wiring

from bitpond.hdl.base.memory import Contents, attach
from bitpond.hdl.delay.loop import SerialLoop
from bitpond.hdl.network.reservoir import ReservoirHardware
from bitpond.model import DelayLoop
from bitpond.model.core.reservoir_core import ReservoirCore

from .ports import CoreHardware


class ReservoirCoreHardware(CoreHardware):
    """A core with a reservoir that gives one state in each clock."""

    def __init__(self, core: ReservoirCore, lanes: int) -> None:
        super().__init__(core)
        r = core.reservoir
        self.reservoir = SerialLoop(r) if isinstance(r, DelayLoop) else ReservoirHardware(r, lanes)
        self.contents = Contents(self.regions, self.bus_signature)

    def reservoir_module(self, peek: Value | int = 0) -> Module:
        """A module with the reservoir and its RAM. `peek` is the node to read when idle."""
        m = Module()
        m.submodules.reservoir = reservoir = self.reservoir
        m.submodules.contents = contents = self.contents
        attach(m, contents, reservoir, *reservoir.regions)
        wiring.connect(m, wiring.flipped(self.bus), contents.bus)
        wiring.connect(m, reservoir.o, wiring.flipped(self.states))
        m.d.comb += [
            reservoir.peek.addr.eq(Mux(self.bus.enable, self.bus.row, peek)),
            contents.state.eq(reservoir.peek.data),
        ]
        return m
