"""Summing a reservoir's states, over a segment or with a leak."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.model.stages.spec import POOLED_BITS, STEP_FEATURE, Pooling, Smoothing


class PoolingHardware(wiring.Component):
    """Adds each row of states to running sums, and after it the step's constant, as `last`.

    A row takes up to 4 clocks to settle. Each clock with `scan` high then puts the next sum on `o`
    a clock later, up to the `last`. After `clear`, the sums and the count of `steps` begin anew.
    """

    i: Any
    o: Any
    scan: Signal
    clear: Signal
    last: Signal
    steps: Signal

    def __init__(self, spec: Pooling | Smoothing, nodes: int) -> None:
        self._spec, self._length = spec, nodes + 1
        bits = spec.step_bits if isinstance(spec, Pooling) else spec.bits
        streams = {"i": In(flow(signed(POOLED_BITS))), "o": Out(flow(signed(POOLED_BITS + bits)))}
        steps = Out(bits + 1 if isinstance(spec, Pooling) else 1)
        super().__init__(streams | {"scan": In(1), "clear": In(1), "last": Out(1), "steps": steps})

    def elaborate(self, platform: object) -> Module:
        m, steps, latency = Module(), self.steps, 3
        m.submodules.sums = sums = ram(self.o.data.shape(), self._length)
        reader, writer = sums.read_port(), sums.write_port()
        valid = self.i.valid | self.last
        index, last = counter(m, self._length, valid | self.scan)
        so_far = staged(m, Mux(staged(m, steps == 0), 0, reader.data))
        feature = staged(m, Mux(last, STEP_FEATURE, self.i.data)[:POOLED_BITS].as_signed(), 2)
        with m.If(self.clear):
            m.d.sync += steps.eq(0)
        with m.Elif(last & ~self.scan & ~steps[-1]):
            m.d.sync += steps.eq(steps + 1)
        adding = valid & ~self.scan
        if isinstance(self._spec, Smoothing):
            feature = staged(m, feature - so_far.shift_right(self._spec.bits))
            so_far, latency = staged(m, so_far), latency + 1
        else:
            adding &= ~steps[-1]
        m.d.comb += [
            self.last.eq(last),
            reader.addr.eq(index),
            writer.addr.eq(staged(m, index, latency)),
            writer.data.eq(staged(m, so_far + feature)),
            writer.en.eq(history(m, adding, latency)[-1]),
            self.o.valid.eq(history(m, self.scan, 1)[-1]),
            self.o.data.eq(reader.data),
        ]
        return m
