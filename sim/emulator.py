"""A board's Verilog, compiled and driven through its UART pins."""

import os
import select
import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np

from bitpond.model import ToolError
from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Ints

from .compiler.circuit import Circuit

RESET, RX, TX = range(3)
NEVER = 1 << 62


class UartBoard:
    """A top level with `rx` and `tx` pins, and a host's UART that takes `clocks_per_bit`."""

    def __init__(self, verilog: bytes, clocks_per_bit: float) -> None:
        self._circuit = Circuit(verilog, ["rst", "rx"], ["tx"])
        self._power_up = self._circuit.state.copy()
        self.clocks_per_bit = clocks_per_bit
        self.power_cycle()
        self.run(b"", 1)

    def power_cycle(self) -> None:
        """Start again from the bitstream's contents."""
        self._circuit.state[:] = self._power_up
        self._listener = np.array([NEVER, 0, 0])

    def run(self, sent: bytes, idle_bytes: int = 0) -> bytes:
        """Send bytes back to back, then wait for the time of some more; return what came back."""
        circuit = self._circuit
        frames = np.array([*(byte << 1 | 0x200 for byte in sent), *[0x3FF] * idle_bytes], np.int64)
        heard = np.zeros(2 * len(frames) + 2, np.uint8)
        count = _run(
            circuit.tick,
            circuit.state,
            circuit.pins,
            self.clocks_per_bit,
            frames,
            self._listener,
            heard,
        )
        return heard[:count].tobytes()


@compiled
def _run(
    tick: Any, state: Ints, pins: Ints, per_bit: float, frames: Ints, listener: Ints, heard: Ints
) -> int:
    since_start, bit, byte = listener
    count = 0
    for clock in range(int(np.ceil(10 * len(frames) * per_bit))):
        place = min(int(clock / per_bit), 10 * len(frames) - 1)
        pins[RX] = frames[place // 10] >> place % 10 & 1
        tick(state.ctypes.data, pins.ctypes.data)
        if since_start == NEVER:
            since_start, bit, byte = (NEVER if pins[TX] else 0), 0, 0
        elif (since_start := since_start + 1) >= int((bit + 0.5) * per_bit):
            byte |= pins[TX] << bit
            bit += 1
            if bit == 10:
                heard[count] = byte >> 1 & 0xFF
                count, since_start = count + 1, NEVER
    listener[:] = since_start, bit, byte
    return count


class Emulator:
    """Serves a board on a pseudo-terminal, from a thread, until it is closed.

    After `busy_clocks` of silence both ways the simulation sleeps until the host sends again.
    """

    def __init__(self, board: UartBoard, busy_clocks: int) -> None:
        if not hasattr(os, "openpty"):
            raise ToolError("the emulator needs pseudo-terminals: use Linux, macOS or WSL")
        import tty

        self._board, self._busy_bytes = board, busy_clocks / board.clocks_per_bit / 10 + 64
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        quiet, slice_bytes = 0, 64
        while not self._closing.is_set():
            sleep = 0.1 if quiet > self._busy_bytes else 0
            ready, _, _ = select.select([self._master], [], [], sleep)
            sent = os.read(self._master, slice_bytes) if ready else b""
            if sent or not sleep:
                heard = self._board.run(sent, 0 if sent else slice_bytes)
                quiet = 0 if sent or heard else quiet + slice_bytes
                with suppress(BlockingIOError):  # as on a real line, what nobody reads is lost
                    os.write(self._master, heard)

    def wait(self) -> None:
        """Block until the emulator is closed or the program is interrupted."""
        while self._thread.is_alive():  # after an interrupted `join`, `close` would not wait
            time.sleep(0.1)

    def close(self) -> None:
        """Stop, and remove the port."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._master)
            os.close(self._slave)
