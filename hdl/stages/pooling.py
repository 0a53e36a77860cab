"""Summing a reservoir's states over a segment."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.model.stages.spec import POOLED_BITS, STEP_FEATURE, Pooling


class PoolingHardware(wiring.Component):
    """Adds each row of states to running sums, and after it the step's constant, as `last`.

    A row takes 3 clocks to settle. Each clock with `scan` high then puts the next sum on `o` a
    clock later, up to the `last`. The row after a scan begins a new segment.
    """

    i: Any
    o: Any
    scan: Signal
    last: Signal

    def __init__(self, spec: Pooling, nodes: int) -> None:
        self._step_bits, self._length = spec.step_bits, nodes + 1
        total = signed(POOLED_BITS + spec.step_bits)
        streams = {"i": In(flow(signed(POOLED_BITS))), "o": Out(flow(total))}
        super().__init__(streams | {"scan": In(1), "last": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, steps = Module(), Signal(self._step_bits + 1)
        m.submodules.sums = sums = ram(self.o.data.shape(), self._length)
        reader, writer = sums.read_port(), sums.write_port()
        valid, full = self.i.valid | self.last, steps[-1]
        index, last = counter(m, self._length, valid | self.scan)
        so_far = staged(m, Mux(staged(m, steps == 0), 0, reader.data))
        feature = staged(m, Mux(last, STEP_FEATURE, self.i.data)[:POOLED_BITS].as_signed(), 2)
        with m.If(last):
            m.d.sync += steps.eq(Mux(self.scan, 0, steps + ~full))
        m.d.comb += [
            self.last.eq(last),
            reader.addr.eq(index),
            writer.addr.eq(staged(m, index, 3)),
            writer.data.eq(staged(m, so_far + feature)),
            writer.en.eq(history(m, valid & ~full & ~self.scan, 3)[-1]),
            self.o.valid.eq(history(m, self.scan, 1)[-1]),
            self.o.data.eq(reader.data),
        ]
        return m
