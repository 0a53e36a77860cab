"""Runs inside the simulator: a core between a third party's AXI4-Stream source and sink."""

import os
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource
from designs import CORES

from bitpond.model import engine_of
from bitpond.sim.vectors import stimulus


def pauses(seed):
    rng = random.Random(seed)
    while True:
        yield rng.random() < 0.5


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def rows_in_and_frames_out(dut):
    core = CORES[os.environ["CORE"]]()
    ports, (rows, marks) = core.ports, stimulus(core.ports, 25)
    source, sink = (
        end(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
        for end, prefix in [(AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis")]
    )
    source.set_pause_generator(pauses(0))
    sink.set_pause_generator(pauses(1))
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    for row, mark in zip(rows.astype(f"<i{ports.input_bits // 8}"), marks.tolist(), strict=True):
        beats = [
            int.from_bytes(beat.tobytes(), "little")
            for beat in row.reshape(-1, engine_of(core).beat_words)
        ]
        await source.send(AxiStreamFrame(beats, tuser=mark))
    for expected in core.model().run(rows, marks).outputs:
        words = np.array(list((await sink.recv()).tdata), f"u{ports.output_bits // 8}")
        assert words.view(f"i{words.itemsize}").tolist() == expected.tolist()
    await ClockCycles(dut.clk, 200)
    assert sink.empty()
