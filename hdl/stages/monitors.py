"""From a reservoir's states to an anomaly's score, and from that to an alarm."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import lookup, ram, region_port
from bitpond.hdl.base.pipeline import (
    MULTIPLY_LATENCY,
    counter,
    flow,
    history,
    multiply,
    saturate,
    staged,
    sum_shape,
)
from bitpond.model.engines.memory import Region
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.novelty.spec import (
    BIAS_FEATURE,
    ENERGY_SHIFT,
    MEAN_FRACTION,
    RESIDUAL_SHIFT,
    SCORE_BITS,
    Alarm,
    Monitor,
)

WORD = signed(STATE_BITS)


def _above(m: Module, a: Value, b: Value) -> Value:
    """Whether one score was above another a clock ago. Its halves are compared side by side."""
    half = SCORE_BITS // 2
    high, other = a[half:].as_signed(), b[half:].as_signed()
    return staged(m, high > other) | staged(m, high == other) & staged(m, a[:half] > b[:half])


class ResidualsHardware(wiring.Component):
    """After `start`, it reads a term in each clock, and gives a residual for every `length`."""

    start: Signal
    o: Any
    peek: Any
    terms: Any

    def __init__(self, terms: Region, length: int, nodes: int) -> None:
        self._depth, self._length = terms.rows, length
        reads = {"peek": Out(lookup(WORD, nodes)), "terms": Out(region_port(terms))}
        super().__init__({"start": In(1), "o": Out(flow(WORD))} | reads)

    def elaborate(self, platform: object) -> Module:
        m, scanning, term = Module(), Signal(), self.terms.data
        address, last = counter(m, self._depth, scanning)
        m.d.sync += scanning.eq(self.start | scanning & ~last)
        m.d.comb += [self.terms.addr.eq(address), self.peek.addr.eq(staged(m, term.node))]
        at_product = 5 + MULTIPLY_LATENCY
        bias = history(m, scanning & counter(m, self._length, scanning)[1], at_product + 3)
        feature = Signal(WORD, reset_less=True)
        m.d.sync += feature.eq(Mux(bias[3], BIAS_FEATURE, self.peek.data))
        product = staged(m, multiply(m, "term", feature, staged(m, term.weight.as_signed(), 3)))
        fresh = staged(m, bias[at_product] | ~history(m, scanning, at_product)[-1])
        # The bits that will be dropped are summed a clock ahead, which shortens the carry chain.
        low, high = Signal(RESIDUAL_SHIFT + 1), staged(m, product.shift_right(RESIDUAL_SHIFT))
        total = Signal(sum_shape(high.shape(), self._length + 1))
        m.d.sync += low.eq(Mux(fresh, 0, low[:-1]) + product[:RESIDUAL_SHIFT])
        kept = Mux(staged(m, fresh), 0, total)
        a, b = (Cat(low[-1], part).as_signed() for part in (kept, high))
        m.d.sync += total.eq((a + b).shift_right(1))  # with a carry in
        residual = staged(m, saturate(total, STATE_BITS))
        m.d.comb += [self.o.valid.eq(bias[-1]), self.o.data.eq(residual)]
        return m


class MonitorsHardware(wiring.Component):
    """Takes a step's residuals, 4 or more clocks apart, and gives its score, which then holds.

    In a step with `skip` high, the monitors that need settling count as unsettled.
    """

    i: Any
    o: Any
    skip: Signal

    def __init__(self, monitors: tuple[Monitor, ...], ends: list[int]) -> None:
        self._monitors, self._ends = monitors, ends
        super().__init__({"i": In(flow(WORD)), "o": Out(flow(signed(SCORE_BITS))), "skip": In(1)})

    def elaborate(self, platform: object) -> Module:
        m, monitors = Module(), self._monitors
        valid = history(m, self.i.valid, 6)
        index, last = counter(m, self._ends[-1], self.i.valid)
        closing = self.i.valid & staged(m, Cat(index == end - 1 for end in self._ends).any())
        closed, finished = history(m, closing, 9), history(m, self.i.valid & last, 10)
        monitor, _ = counter(m, len(monitors), closed[2])
        started, settled = self._settling(m, finished[-1])

        m.submodules.means = means = ram(signed(STATE_BITS + MEAN_FRACTION), self._ends[-1])
        reader, writer = means.read_port(), means.write_port()
        old = staged(m, Mux(started, reader.data, 0))
        gap = staged(m, self.i.data.shift_left(MEAN_FRACTION) - old)
        moves = Array(gap.shift_right(own.smoothing) for own in monitors)
        mean = Signal.like(reader.data, reset_less=True)
        move = staged(m, Value.cast(moves[monitor]))
        m.d.sync += mean.eq(Mux(staged(m, Value.cast(settled[monitor])), old + move, 0))
        written = counter(m, self._ends[-1], valid[3])[0]
        m.d.comb += [reader.addr.eq(index), writer.addr.eq(written)]
        m.d.comb += [writer.data.eq(mean), writer.en.eq(valid[3])]

        whole = mean.shift_right(MEAN_FRACTION)
        square = staged(m, multiply(m, "square", whole, whole)[ENERGY_SHIFT:-1])
        energy, best = Signal(SCORE_BITS - 1), self.o.data
        with m.If(valid[6]):
            m.d.sync += energy.eq(energy + square)
        with m.If(closed[7]):
            m.d.sync += energy.eq(0)
        offsets = Array(Const(-own.offset, best.shape()) for own in monitors)
        reading = Signal.like(best, reset_less=True)
        m.d.sync += reading.eq(energy + staged(m, Value.cast(offsets[staged(m, monitor, 4)])))
        better, kept = _above(m, reading, best), staged(m, reading)
        with m.If(closed[9] & better):
            m.d.sync += best.eq(kept)
        with m.Elif(self.i.valid & (index == 0)):
            m.d.sync += best.eq(0)
        m.d.comb += self.o.valid.eq(finished[-1])
        return m

    def _settling(self, m: Module, stepped: Value) -> tuple[Value, Any]:
        """Whether a step has been taken, and for each monitor whether enough have."""
        waits = [own.settling for own in self._monitors]
        steps, passed = Signal(range(max(waits) + 1)), {n: Signal(init=n == 0) for n in {1, *waits}}
        with m.If(stepped):
            m.d.sync += steps.eq(steps + 1)
            m.d.sync += [flag.eq(flag | (steps == n - 1)) for n, flag in passed.items() if n]
        return passed[1], Array(passed[n] & ~self.skip if n else 1 for n in waits)


class AlarmHardware(wiring.Component):
    """Two clocks after each score, `o` says whether it raises the alarm, and then holds."""

    i: Any
    o: Any

    def __init__(self, spec: Alarm) -> None:
        self._spec = spec
        super().__init__({"i": In(flow(signed(SCORE_BITS))), "o": Out(flow(1))})

    def elaborate(self, platform: object) -> Module:
        m, spec = Module(), self._spec
        quiet, valid = Signal(range(spec.hold_off + 1)), history(m, self.i.valid, 2)
        above, armed = (
            _above(m, self.i.data, Const(spec.threshold, signed(SCORE_BITS))),
            staged(m, quiet == 0),
        )
        with m.If(valid[1]):
            m.d.sync += self.o.data.eq(above & armed)
            m.d.sync += quiet.eq(Mux(armed, Mux(above, spec.hold_off, 0), quiet - 1))
        m.d.comb += self.o.valid.eq(valid[2])
        return m
