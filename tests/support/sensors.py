"""Designs that a sensor can feed, and their whole top levels, run against a simulated one."""

from dataclasses import dataclass, replace

import numpy as np
from designs import design_of

from bitpond.boards.catalog import BOARDS, Attached
from bitpond.boards.top import Timing, link_verilog
from bitpond.model import Channel, Codes
from bitpond.model.core.lines import LineFormat
from bitpond.sim.sensors import Waveform, play


def on_codes(core, low=0, high=4095, more=(), **fields):
    count = core.ports.input_words
    core = core.replace(conditioning=[Codes(ranges=[(low, high)] * count), *more])
    inputs = [Channel(name=f"in{n}", offset=0, step=1) for n in range(count)]
    return design_of(core).replace(inputs=inputs, **fields)


def modulated(sound):
    """The bits of a second-order sigma-delta modulator."""
    bits, first, second = [], 0.0, 0.0
    for x in sound.tolist():
        level = 1.0 if second >= 0 else -1.0
        first += x - level
        second += first - level
        bits.append(level > 0)
    return np.array(bits, int)


@dataclass
class Run:
    waveform: Waveform
    timing: Timing
    text: bytes
    lines: list

    def ns(self, name):
        """When a pin changed."""
        return self.waveform.changes(name) * 1000 / self.timing.mhz


def run(design, source, signal, timing, rows=None, engine=None):
    """From power-up, for as long as the signal or so many rows take."""
    assert source.suits(timing.mhz * 1e6)
    board = replace(BOARDS["icebreaker"], attached=Attached(source, {}, {}))
    verilog = link_verilog(engine or design.engine_for(), board, timing).encode()
    clocks = round(((rows or len(signal)) + 4) * timing.mhz * 1e6 / source.rate)
    waveform = play(verilog, source, form := LineFormat.of(design.core), timing, signal, clocks)
    *texts, _ = (text := waveform.received(timing)).split(b"\n")
    lines = [form.parse(line) for line in texts]
    assert all(lines), text
    return Run(waveform, timing, text, lines)
