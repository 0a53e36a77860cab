"""Serial lines to a simulated board, on the simulation's own clock."""

import functools
from dataclasses import replace

import numpy as np
from designs import CORES

from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import Timing, link_verilog
from bitpond.host.link.transport import Wire
from bitpond.model import engine_of
from bitpond.sim.emulator import UartBoard

BAUD = 3_000_000
SLICE = 32


@functools.cache
def _board(name, divisor, buffer_bytes):
    board = replace(BOARDS["ulx3s-85f"], buffer_bytes=buffer_bytes)
    verilog = link_verilog(engine_of(CORES[name]()), board, Timing(3 * divisor, BAUD))
    return UartBoard(verilog.encode(), divisor)


def fresh_board(name, divisor=8, buffer_bytes=1024):
    board = _board(name, divisor, buffer_bytes)
    board.clocks_per_bit = divisor
    board.power_cycle()
    return board


class SimulatedWire(Wire):
    """Replies are held back for `delay` seconds."""

    def __init__(self, board, delay=0.0, baud=BAUD):
        self.board, self.delay, self.seconds_per_byte = board, delay, 10 / baud
        self.time, self.outgoing, self.incoming = 0.0, b"", []

    def write(self, data):
        self.outgoing += data

    def read(self):
        sent, self.outgoing = self.outgoing[:SLICE], self.outgoing[SLICE:]
        self.time += SLICE * self.seconds_per_byte
        self.incoming.append((self.time + self.delay, self.carry(sent)))
        due = b""
        while self.incoming and self.incoming[0][0] <= self.time:
            due += self.incoming.pop(0)[1]
        return due

    def carry(self, sent):
        return self.board.run(sent, max(SLICE - len(sent), 0))

    def now(self):
        return self.time


class Killed(BaseException):
    """The host's process ends here."""


class FaultyWire(SimulatedWire):
    """Commits each fault that it is armed with, after so many bytes in one direction."""

    def __init__(self, board, seed):
        super().__init__(board, baud=115_200)  # which makes time-outs short in clocks
        self.rng, self.armed, self.committed = np.random.default_rng(seed), {}, 0
        self.unplugged, self.held, self.resumes = False, [b"", b""], [0.0, 0.0]

    def arm(self, fault, to_chip, after):
        self.armed[int(to_chip)] = fault, after

    def carry(self, sent):
        return b"" if self.unplugged else self._cross(0, super().carry(self._cross(1, sent)))

    def _cross(self, way, data):
        fault, at = self.armed.pop(way, (None, 0))
        if fault and at >= len(data):
            self.armed[way] = fault, at - len(data)
        elif fault:
            self.committed += 1
            data = data[:at] + self._commit(fault, way, data[:at], data[at]) + data[at + 1 :]
        self.held[way] += data
        passing = b"" if self.time < self.resumes[way] else self.held[way][: 2 * SLICE]
        self.held[way] = self.held[way][len(passing) :]
        return passing

    def _commit(self, fault, way, before, byte):
        if fault == "stall":
            self.resumes[way] = self.time + 2.9 * self.rng.random() ** 4
        elif fault in ("reset", "unplug"):
            self.board.power_cycle()
            self.unplugged = fault == "unplug"
        elif fault == "kill":
            self.board.run(before if way else b"")
            self.outgoing = b""
            raise Killed
        changed = {"drop": [], "flip": [byte ^ 1 << self.rng.integers(8)], "repeat": [byte] * 2}
        return bytes(changed.get(fault, [byte]))
