"""From a neuron's weighted mean to its new state."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import region_port, row_layout
from bitpond.hdl.base.pipeline import MULTIPLY_LATENCY, multiply, narrowed, saturate, staged
from bitpond.model.engines.memory import Region
from bitpond.model.network.activation import DRIVE_BITS, SEGMENT_BITS
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.network.spec import BIAS_FRACTION, GAIN_FRACTION, LEAK_FRACTION


class Activation(wiring.Component):
    """Gain, bias and the interpolated table, one neuron per clock.

    `mean` is a signed fraction of any width, and comes with its neuron's `drive` row. The 16-bit
    `response` follows `LATENCY` clocks later.
    """

    mean: Signal
    drive: Any
    knots: Any
    response: Signal

    LATENCY = 2 * MULTIPLY_LATENCY + 4

    def __init__(self, mean_bits: int, drive: Region, knots: Region) -> None:
        super().__init__(
            {
                "mean": In(signed(mean_bits)),
                "drive": In(row_layout(drive)),
                "knots": Out(region_port(knots)),
                "response": Out(signed(STATE_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        product = multiply(m, "gain", self.mean, self.drive.gain)
        scaled = product.shift_left(STATE_BITS - len(self.mean) - GAIN_FRACTION)
        bias = staged(m, self.drive.bias.as_signed(), MULTIPLY_LATENCY)
        drive = staged(m, scaled + bias.shift_left(STATE_BITS - 1 - BIAS_FRACTION))
        drive = staged(m, saturate(drive, DRIVE_BITS))
        table = staged(m, self.drive.table, MULTIPLY_LATENCY + 2)
        m.d.comb += self.knots.addr.eq(Cat(drive[SEGMENT_BITS:-1], ~drive[-1], table))
        along = staged(m, drive[:SEGMENT_BITS])
        climb = multiply(m, "climb", self.knots.data.rise.as_signed(), along)
        value = staged(m, self.knots.data.value, MULTIPLY_LATENCY)
        m.d.comb += self.response.eq(staged(m, value + climb[SEGMENT_BITS:][:STATE_BITS]))
        return m


class Leak(wiring.Component):
    """state = new + keep (old - new), with `keep` in 256ths, `LATENCY` clocks later.

    The last addition has no register of its own.
    """

    new: Signal
    old: Signal
    keep: Signal
    state: Signal

    LATENCY = MULTIPLY_LATENCY

    def __init__(self) -> None:
        word = signed(STATE_BITS)
        super().__init__(
            {"new": In(word), "old": In(word), "keep": In(LEAK_FRACTION), "state": Out(word)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The gap is one bit too wide for a DSP block, so its lowest bit is multiplied apart.
        gap = narrowed(self.old - self.new, STATE_BITS + 1)
        product = multiply(m, "keep", gap[1:].as_signed(), self.keep)
        base = staged(m, Cat(Mux(gap[0], self.keep, 0), self.new), MULTIPLY_LATENCY)
        m.d.comb += self.state.eq((base[1:] + product)[LEAK_FRACTION - 1 :])
        return m
