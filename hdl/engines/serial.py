"""What the serial engine's forecaster and classifier have in common."""

from typing import Any

from amaranth import Module, Mux, Value
from amaranth.lib import wiring

from bitpond.hdl.base.memory import Contents, attach
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.delay.loop import SerialLoop
from bitpond.hdl.network.reservoir import ReservoirHardware
from bitpond.model import DelayLoop
from bitpond.model.engines.serial import Serial


class SerialHardware(CoreHardware):
    """A core with a reservoir that gives one state in each clock."""

    def __init__(self, engine: Serial[Any]) -> None:
        super().__init__(engine)
        r, lanes = engine.core.reservoir, engine.lanes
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
