"""The gate of a mixture of readouts."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.hdl.network.reservoir import STATE
from bitpond.model import Gate


class GateHardware(wiring.Component):
    """Watches a step's states go by, and names the expert 2 clocks after the last.

    `o.data` then holds until the next step.
    """

    i: Any
    o: Any

    def __init__(self, gate: Gate, nodes: int) -> None:
        self._gate, self._nodes = gate, nodes
        super().__init__({"i": In(flow(STATE)), "o": Out(flow(len(gate.nodes)))})

    def elaborate(self, platform: object) -> Module:
        m, gate, valid = Module(), self._gate, self.i.valid
        node, last = counter(m, self._nodes, valid)
        for bit, watched, threshold in zip(self.o.data, gate.nodes, gate.thresholds, strict=True):
            due, above = staged(m, valid & (node == watched)), staged(m, self.i.data > threshold)
            with m.If(due):
                m.d.sync += bit.eq(above)
        m.d.comb += self.o.valid.eq(history(m, valid & last, 2)[-1])
        return m
