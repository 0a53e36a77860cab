"""Serial lines to a simulated board, on the simulation's own clock."""

import functools
from dataclasses import replace

import numpy as np
from designs import CORES

from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import Timing, link_verilog
from bitpond.host.transport import Wire
from bitpond.sim.emulator import UartBoard

BAUD = 3_000_000
SLICE = 32


@functools.cache
def _board(name, divisor, buffer_bytes):
    board = replace(BOARDS["ulx3s-85f"], buffer_bytes=buffer_bytes)
    verilog = link_verilog(CORES[name](), board, Timing(3 * divisor, BAUD), None)
    return UartBoard(verilog.encode(), divisor)


def fresh_board(name, divisor=8, buffer_bytes=1024):
    board = _board(name, divisor, buffer_bytes)
    board.clocks_per_bit = divisor
    board.power_cycle()
    return board


class SimulatedWire(Wire):
    """`damage` may change the bytes going either way, and replies are held back for `delay`."""

    def __init__(self, board, damage=lambda data: data, delay=0.0, baud=BAUD):
        self.board, self.damage, self.delay = board, damage, delay
        self.seconds_per_byte = 10 / baud
        self.time, self.outgoing, self.incoming = 0.0, b"", []

    def write(self, data):
        self.outgoing += self.damage(data)

    def read(self):
        sent, self.outgoing = self.outgoing[:SLICE], self.outgoing[SLICE:]
        heard = self.board.run(sent, SLICE - len(sent))
        self.time += SLICE * self.seconds_per_byte
        self.incoming.append((self.time + self.delay, self.damage(heard)))
        due = b""
        while self.incoming and self.incoming[0][0] <= self.time:
            due += self.incoming.pop(0)[1]
        return due

    def now(self):
        return self.time


class Faults:
    """Drops, flips or repeats bytes, each with a chance of `rate`, and counts what it did."""

    def __init__(self, seed, rate):
        self.rng, self.rate, self.count = np.random.default_rng(seed), rate, 0

    def __call__(self, data):
        data = bytearray(data)
        for at in np.flatnonzero(self.rng.random(len(data)) < self.rate)[::-1]:
            flipped = data[at] ^ 1 << self.rng.integers(8)
            data[at : at + 1] = [[], [flipped], [data[at]] * 2, [0x7E]][self.rng.integers(4)]
            self.count += 1
        return bytes(data)
