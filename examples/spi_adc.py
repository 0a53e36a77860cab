"""A core with no host: a 12-bit SPI ADC feeds it, and a pin warns of a peak 10 samples ahead.

python examples/spi_adc.py [a table with one signal]
"""

import sys

import numpy as np
from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from bitpond.hdl import hardware
from bitpond.host.data import read_dataset
from bitpond.learn import ReservoirRegressor, mackey_glass

BITS, AHEAD, LIMIT = 12, 10, 3000


class Alarm(wiring.Component):
    cs_n: Out(1, init=1)
    sclk: Out(1)
    miso: In(1)
    warning: Out(1)

    def __init__(self, design):
        self.core = hardware(design.core)
        (given,), (forecast,) = design.inputs, design.outputs
        self.gain, self.base = round(4096 / given.step), round(-given.offset / given.step)
        self.threshold = round((LIMIT - forecast.offset) / forecast.step)
        super().__init__()

    def word(self, code):
        """An ADC's code in the design's scale, for Amaranth values and for arrays alike."""
        return (code * self.gain >> 12) + self.base

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = self.core
        code, left = Signal(BITS), Signal(range(BITS))
        m.d.comb += [core.i.p.data.eq(self.word(code)), core.o.ready.eq(1)]
        with m.If(core.o.valid):
            m.d.sync += self.warning.eq(core.o.p.data > self.threshold)
        with m.FSM():
            with m.State("select"):
                m.d.sync += [self.cs_n.eq(0), left.eq(BITS - 1)]
                m.next = "shift"
            with m.State("shift"):
                m.d.sync += self.sclk.eq(~self.sclk)
                with m.If(self.sclk):
                    m.d.sync += [code.eq(Cat(self.miso, code)), left.eq(left - 1)]
                    with m.If(left == 0):
                        m.d.sync += self.cs_n.eq(1)
                        m.next = "offer"
            with m.State("offer"):
                m.d.comb += core.i.valid.eq(1)
                with m.If(core.i.ready):
                    m.next = "select"
        return m


signal = read_dataset(sys.argv[1]).inputs[0][:, 0] if sys.argv[1:] else mackey_glass(1000)
codes = np.rint((signal - signal.min()) / np.ptp(signal) * (2**BITS - 1)).astype(int)
fitted, unseen = codes[:-100], codes[-100:]
design = ReservoirRegressor("fixed", 30).fit(fitted[:-AHEAD], fitted[AHEAD:]).design_
alarm, pin = Alarm(design), []


async def adc(ctx):
    for code in unseen:
        await ctx.negedge(alarm.cs_n)
        for bit in f"{code:0{BITS}b}":
            ctx.set(alarm.miso, int(bit))
            await ctx.negedge(alarm.sclk)


async def watch(ctx):
    for _ in unseen:
        await ctx.tick().until(alarm.core.o.valid)
        pin.append(ctx.get(alarm.warning))


simulator = Simulator(alarm)
simulator.add_clock(1e-6)
simulator.add_testbench(adc)
simulator.add_testbench(watch)
simulator.run()

expected = design.core.model().run(alarm.word(unseen)[:, None]).outputs[:, 0] > alarm.threshold
assert pin == expected.tolist()
print(f"the simulated pin equals the model's on {len(pin)} samples")
peaks = unseen[20 + AHEAD :] > LIMIT
print(f"right: {np.mean(pin[20:-AHEAD] == peaks):.0%}; never warning: {np.mean(~peaks):.0%}")
