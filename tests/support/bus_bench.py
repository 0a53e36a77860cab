"""Runs inside the simulator: a core behind a third party's bus master, source and sink."""

import os
import random

import cocotb
import numpy as np
from axi_bench import pauses
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, gather
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)
from cocotbext.wishbone.driver import WBOp, WishboneMaster
from designs import CORES

from bitpond.hdl.bus.registers import MAGIC, Register
from bitpond.model import Mark, engine_of
from bitpond.model.engines.memory import bus_columns
from bitpond.sim.vectors import stimulus

PUSH, POP, IDLE = 1, 2, 1
RESULT, SATURATED, REFUSED = 1, 2, 8


class Axi:
    def __init__(self, dut):
        self._master = master = AxiLiteMaster(
            AxiLiteBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst
        )
        writes, reads = master.write_if, master.read_if
        channels = writes.aw_channel, writes.w_channel, writes.b_channel
        for seed, channel in enumerate([*channels, reads.ar_channel, reads.r_channel]):
            channel.set_pause_generator(pauses(seed))

    async def read(self, register):
        return await self._master.read_dword(register.offset)

    async def write(self, register, *values, size=4):
        """Each is offered before the last has been answered."""
        data = [(int(value) % 2**32).to_bytes(4, "little")[:size] for value in values]
        await gather(*(self._master.write(register.offset, each) for each in data))

    async def tangle(self):
        """Reads and writes at once, neither of which may starve or be taken for the other."""
        reads = [self.read(Register.ID) for _ in range(8)]
        assert (await gather(*reads, self.write(Register.MARKS, *range(8))))[:8] == (MAGIC,) * 8
        assert await self.read(Register.MARKS) == 7


class Wishbone:
    def __init__(self, dut):
        names = {name: name for name in ("cyc", "stb", "we", "adr", "sel", "ack")}
        names |= {"datwr": "dat_w", "datrd": "dat_r"}
        self._master = WishboneMaster(dut, "wb", dut.clk, signals_dict=names)
        self._dut, self._rng = dut, random.Random(0)

    async def _cycle(self, register, values, size=4):
        idle, sel = lambda: self._rng.choice([0, 0, 1, 4]), 2**size - 1
        operations = [WBOp(register.number, value, idle(), sel, acktimeout=20) for value in values]
        return await self._master.send_cycle(operations)

    async def read(self, register):
        return (await self._cycle(register, [None]))[0].datrd.to_unsigned()

    async def write(self, register, *values, size=4):
        await self._cycle(register, [int(value) % 2**32 for value in values], size)

    async def tangle(self):
        """A cycle that is given up, whose answer must not be taken for the next one's."""
        dut = self._dut
        dut.wb_adr.value, dut.wb_we.value = Register.DATA.number, 0
        for level in (1, 0):
            dut.wb_cyc.value = dut.wb_stb.value = level
            await RisingEdge(dut.clk)
        assert await self.read(Register.ID) == MAGIC


async def idle(bus):
    while not await bus.read(Register.STATUS) & IDLE:
        pass


async def refused(bus):
    events = await bus.read(Register.EVENTS)
    await bus.write(Register.EVENTS, events)
    return bool(events & REFUSED)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def registers_and_streams(dut):
    core = CORES[os.environ["CORE"]]()
    engine, ports, model = engine_of(core), core.ports, core.model()
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await RisingEdge(dut.clk)
    bus = Axi(dut) if hasattr(dut, "s_axi_awaddr") else Wishbone(dut)
    source, sink = (
        end(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
        for end, prefix in [(AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis")]
    )
    source.set_pause_generator(pauses(8))
    sink.set_pause_generator(pauses(9))
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    identity = [await bus.read(register) for register in list(Register)[:3]]
    assert (identity[0], np.array(identity[1:], "<u4").tobytes()) == (MAGIC, engine.shape_id())
    assert not await refused(bus)
    for attempt in [
        lambda: bus.write(Register.INPUT, 1),
        lambda: bus.read(Register.RESULT),
        lambda: bus.write(Register.DATA, 1),
        lambda: bus.write(Register.ID, 1),
        lambda: bus.write(Register.CONTROL, PUSH, size=1),
    ]:
        await attempt()
        assert await refused(bus)
    assert await bus.read(Register.CONTROL) == 0

    # A frame is a sequence where there is `tlast`, as from a DMA engine, and else a row.
    rows, marks = stimulus(ports, 14)
    words = rows.astype(np.int64) % 2**ports.input_bits
    if hasattr(dut, "s_axis_tlast"):
        marks[:], marks[[5, -1]] = 0, Mark.END_SEQUENCE
        frames = [AxiStreamFrame(part.ravel().tolist()) for part in np.split(words, [6])]
    else:
        frames = [
            AxiStreamFrame(w.tolist(), tuser=int(m)) for w, m in zip(words, marks, strict=True)
        ]
    for frame in frames:
        await source.send(frame)
    for expected in model.run(rows, marks).outputs:
        got = np.array(list((await sink.recv()).tdata), f"u{ports.output_bits // 8}")
        assert got.view(f"i{got.itemsize}").tolist() == expected.tolist()

    await bus.write(Register.CONTROL, PUSH | POP)
    await bus.write(Register.INTERRUPTS, RESULT)
    await idle(bus)
    await bus.tangle()
    number, column = max(bus_columns(engine.regions()).items())
    for content in (column[:6] ^ 1, column[:6]):
        await bus.write(Register.ADDRESS, number << 24)
        await bus.write(Register.DATA, *content)
        await bus.write(Register.ADDRESS, number << 24)
        assert [await bus.read(Register.DATA) for _ in content] == content.tolist()

    await bus.write(Register.INPUT, 7)
    await bus.write(Register.RESET, 1)
    model.reset()
    rows, marks = stimulus(ports, 6, seed=1)
    due = model.run(rows, marks, states=True)
    assert not dut.irq.value
    for row, mark in zip(rows, marks, strict=True):
        await bus.write(Register.MARKS, mark)
        await bus.write(Register.INPUT, *row)
    await idle(bus)
    assert dut.irq.value
    for word in due.outputs.ravel().tolist():
        low, high = await bus.read(Register.RESULT), await bus.read(Register.RESULT_HIGH)
        assert high << 32 | low == word % 2**64
    await bus.write(Register.ADDRESS, 0)
    assert [await bus.read(Register.DATA) for _ in due.states[-1]] == due.states[-1].view(
        "u2"
    ).tolist()
    assert not dut.irq.value
    assert not await refused(bus)
    await bus.write(Register.INTERRUPTS, SATURATED)
    assert not dut.irq.value
    await bus.write(Register.INPUT, *[2**31 - 1] * ports.input_words)
    await ClockCycles(dut.clk, 100)
    assert dut.irq.value
    assert sink.empty()
