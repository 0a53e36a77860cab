"""The cocotb test that runs inside the simulator, and takes its jobs from `icarus`."""

import os
from multiprocessing.connection import Client
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge

from bitpond.sim.bench import (
    DRIVEN,
    OUT_DATA,
    STATE,
    Job,
    drive,
    driven_levels,
    empty_pins,
    observe,
    set_watched,
    watched,
)


@cocotb.test()
async def serve(dut: Any) -> None:
    """Run each job that is sent, and send it back, or a complaint in its place."""
    Clock(dut.clk, 10, "ns").start(start_high=False)
    with Client(os.environ["BITPOND_BENCH"]) as host:
        while job := host.recv():
            host.send(await _run(dut, job))


async def _run(dut: Any, job: Job) -> Job | str:
    outputs = watched(len(job.flags) > 0)
    driven, ports = ([getattr(dut, name) for name in names] for names in (DRIVEN, outputs))
    job = job._replace(state_lanes=len(ports[STATE]) // 16)
    pins, going = empty_pins(job), True
    while going:
        drive(job, pins)
        for port, level in zip(driven, driven_levels(job, pins), strict=True):
            port.value = level
        await RisingEdge(dut.clk)
        texts = [str(port.value) for port in ports]
        for name, bits in zip(outputs, texts, strict=True):
            if bits.strip("01"):
                return f"{name} is undefined: {bits}"
        levels = [int(bits, 2) for bits in texts]
        levels[OUT_DATA] = ports[OUT_DATA].value.to_signed()
        set_watched(job, pins, levels)
        going = observe(job, pins)
    return job
