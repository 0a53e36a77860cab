"""Compiled C as the processor of a simulated core, whose streams run meanwhile."""

import ctypes
import functools
import random
import re
import subprocess
from collections import deque

import numpy as np
from designs import CORES

from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import engine_of
from bitpond.sim.adapter import ports_of
from bitpond.sim.compiler.circuit import Circuit

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
GLUE = """
#include "bitpond.h"
uint32_t (*on_read)(uint32_t);
void (*on_write)(uint32_t, uint32_t);
uint32_t bitpond_bus_read(void *base, uint32_t at) { (void)base; return on_read(at); }
void bitpond_bus_write(void *base, uint32_t at, uint32_t value) { (void)base; on_write(at, value); }
"""
QUICK = [("conditioned", "axi-lite"), ("classifier", "wishbone")]
ENGINES = {name: lambda make=make: engine_of(make()) for name, make in CORES.items()} | {
    "parallel": lambda: engine_of(CORES["fixed"](), name="parallel"),
    "parallel_conditioned": lambda: engine_of(CORES["conditioned"](), name="parallel"),
}


@functools.cache
def bus_verilog(name, bus):
    return core_verilog(ENGINES[name](), bus=bus, tlast=name == "conditioned")


@functools.cache
def _circuit(verilog, input_bits, output_bits):
    ports = {
        n: way for n, (way, _) in ports_of(verilog)[1].items() if n not in ("clk", "state_data")
    }
    inputs, outputs = ([n for n in ports if ports[n] == way] for way in ("input", "output"))
    words = {"s_axis_tdata": input_bits, "m_axis_tdata": output_bits}
    circuit = Circuit(verilog.encode(), inputs, outputs, word_bits=words)
    pins = {}
    for name in inputs + outputs:
        start = sum(map(len, pins.values()))
        pins[name] = range(
            start, start + (circuit.widths[name] // words[name] if name in words else 1)
        )
    return circuit, circuit.state.copy(), pins


class Chip:
    """Fresh from power-up. `offered` transfers go in with no gap, and `received` words come out
    while the sink is ready, which it is in a share `readiness` of the clocks.
    """

    def __init__(self, verilog, engine):
        self.engine, ports = engine, engine.ports
        self._circuit, start, self._places = _circuit(verilog, ports.input_bits, ports.output_bits)
        self._circuit.state[:], self._circuit.pins[:] = start, 0
        self._pins, self._rng = self._circuit.pins, random.Random(0)
        self._at = {name: places[0] for name, places in self._places.items()}
        self._addresses = self._circuit.state.ctypes.data, self._pins.ctypes.data
        self.offered, self.received, self.readiness, self.clocks = deque(), [], 0.7, 0

    def __getitem__(self, port):
        return int(self._pins[self._at[port]])

    def set(self, **levels):
        for port, level in levels.items():
            self._pins[self._at[port]] = level

    def offer(self, rows, marks):
        beats = rows.reshape(-1, self.engine.beat_words)
        self.offered += zip(beats, marks.repeat(len(beats) // len(rows)), strict=True)

    def tick(self, clocks=1):
        for _ in range(clocks):
            if self.offered:
                self._pins[self._places["s_axis_tdata"]], mark = self.offered[0]
                self.set(s_axis_tuser=mark)
            ready = self._rng.random() < self.readiness
            self.set(s_axis_tvalid=bool(self.offered), m_axis_tready=ready)
            self._circuit.tick(*self._addresses)
            self.clocks += 1
            if self.offered and self["s_axis_tready"]:
                self.offered.popleft()
            if ready and self["m_axis_tvalid"]:
                self.received += self._pins[self._places["m_axis_tdata"]].tolist()

    def until(self, done):
        for _ in range(200_000):
            self.tick()
            if done():
                return
        raise TimeoutError

    def access(self, offset, value=None):
        """Read a register, or write it."""
        if "wb_cyc" in self._at:
            self.set(wb_cyc=1, wb_stb=1, wb_adr=offset // 4, wb_sel=15)
            self.set(wb_we=value is not None, wb_dat_w=value or 0)
            self.until(lambda: self["wb_ack"])
            self.set(wb_cyc=0, wb_stb=0)
            return self["wb_dat_r"] % 2**32
        self.set(s_axi_araddr=offset, s_axi_awaddr=offset, s_axi_wdata=value or 0, s_axi_wstrb=15)
        channels, answer = (["ar"], "r") if value is None else (["aw", "w"], "b")
        self.set(s_axi_rready=1, s_axi_bready=1, **{f"s_axi_{c}valid": 1 for c in channels})
        self.until(lambda: self[f"s_axi_{channels[0]}ready"])
        self.set(**{f"s_axi_{c}valid": 0 for c in channels})
        self.until(lambda: self[f"s_axi_{answer}valid"])
        return self["s_axi_rdata"] % 2**32


class Firmware:
    """All the C in a folder. The driver's names are attributes, less `bitpond_`."""

    def __init__(self, folder, chip=None):
        (folder / "glue.c").write_text(GLUE)
        options = [*STRICT, "-DBITPOND_OWN_BUS", "-shared", "-fPIC", "-o", "firmware.so"]
        subprocess.run(["gcc", *options, *sorted(folder.glob("*.c"))], cwd=folder, check=True)
        self.library, self.core = ctypes.CDLL(folder / "firmware.so"), (ctypes.c_void_p * 4)()
        self.library.bitpond_label.restype = ctypes.c_char_p
        header = (folder / "bitpond.h").read_text()
        self._constants = dict(re.findall(r"BITPOND_(\w+)(?: =)? (0x[\dA-F]+|-?\d)", header))
        word, self.faults = ctypes.c_uint32, []

        def access(*arguments):
            try:
                return chip.access(*arguments)
            except TimeoutError as fault:  # which cannot pass through C
                self.faults.append(fault)
                chip.access = lambda *_: 2**32 - 1
                return 0

        self._hooks = {
            "on_read": ctypes.CFUNCTYPE(word, word)(access),
            "on_write": ctypes.CFUNCTYPE(word, word, word)(access),
        }
        for name, hook in self._hooks.items():
            ctypes.c_void_p.in_dll(self.library, name).value = ctypes.cast(
                hook, ctypes.c_void_p
            ).value

    def design(self, module):
        return ctypes.byref(ctypes.c_char.in_dll(self.library, f"{module}_design"))

    def __getattr__(self, name):
        if name.isupper():
            return int(self._constants[name], 0)

        def call(*arguments):
            given = [a.ctypes if isinstance(a, np.ndarray) else a for a in arguments]
            status = getattr(self.library, f"bitpond_{name}")(*given)
            assert not self.faults, "the bus hung"
            return status

        return call
