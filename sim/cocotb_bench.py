"""The cocotb test that runs inside the simulator, and takes its jobs from `icarus`."""

import os
from multiprocessing.connection import Client
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge

from bitpond.sim.bench import DRIVEN, WATCHED, Job, drive, observe


@cocotb.test()
async def serve(dut: Any) -> None:
    """Run each job that is sent, and send it back, or a complaint in its place."""
    Clock(dut.clk, 10, "ns").start(start_high=False)
    with Client(os.environ["BITPOND_BENCH"]) as host:
        while job := host.recv():
            host.send(await _run(dut, job))


async def _run(dut: Any, job: Job) -> Job | str:
    driven, watched = ([getattr(dut, name) for name in names] for names in (DRIVEN, WATCHED))
    pins, going = np.zeros(len(DRIVEN + WATCHED), np.int64), True
    while going:
        drive(job, pins)
        for port, level in zip(driven, pins.tolist(), strict=False):
            port.value = level
        await RisingEdge(dut.clk)
        for n, port in enumerate(watched):
            bits = str(port.value)
            if bits.strip("01"):
                return f"{WATCHED[n]} is undefined: {bits}"
            negative = len(bits) > 1 and bits[0] == "1"
            pins[len(DRIVEN) + n] = int(bits, 2) - (negative << len(bits))
        going = observe(job, pins)
    return job
