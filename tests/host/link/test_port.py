"""Serial ports as systems and bridges really give them, in front of the board's Verilog."""

import socket
import termios
import threading
from contextlib import closing, suppress

import numpy as np
import pytest
import serial
from designs import CORES
from wires import fresh_board

from bitpond.host.driver import connect
from bitpond.host.link import port
from bitpond.model import LinkError
from bitpond.sim.vectors import stimulus

CORE = CORES["stochastic"]()


class Bridge:
    """pyserial's view of an FT231X on Linux: a write blocks, and what finds no room is lost."""

    ROOM = 512 + 4096

    def __init__(self, board, refused=(), error=ValueError):
        self.board, self.refused, self.error = board, refused, error
        self.held, self.lost = b"", 0

    def __setattr__(self, name, value):
        if name == "baudrate" and value in self.refused:
            raise self.error("Invalid argument")
        super().__setattr__(name, value)

    @property
    def in_waiting(self):
        return len(self.held)

    def write(self, data, idle=0):
        held = self.held + (self.board.run(data, idle) if self.board else b"")
        self.held, self.lost = held[: self.ROOM], self.lost + len(held[self.ROOM :])

    def read(self, size):
        if size > len(self.held):
            self.write(b"", 64)
        taken, self.held = self.held[:size], self.held[size:]
        return taken

    def close(self):
        pass


def plug_in(monkeypatch, bridge):
    monkeypatch.setattr(serial, "serial_for_url", lambda name, **options: bridge)
    return bridge


def assert_runs(driver, samples):
    rows, marks = stimulus(CORE.ports, samples)
    with closing(driver):
        outputs = driver.run(rows, marks).outputs
    assert np.array_equal(outputs, CORE.model().run(rows, marks).outputs)


@pytest.mark.parametrize("error", [ValueError, OSError, NotImplementedError, termios.error])
def test_a_refused_rate_does_not_end_the_search(monkeypatch, error):
    plug_in(monkeypatch, Bridge(fresh_board("stochastic"), (3_000_000, 1_000_000), error))
    assert_runs(connect(CORE, "bridge"), 20)
    with pytest.raises(LinkError, match=r"^the port bridge cannot run at 3,000,000 baud"):
        connect(CORE, "bridge", baud=3_000_000)


def test_silence_at_the_other_rates_names_the_refused_one(monkeypatch):
    plug_in(monkeypatch, Bridge(None, (3_000_000, 1_000_000)))
    with pytest.raises(LinkError, match=r"no answer.*cannot run at 3,000,000 baud"):
        connect(CORE, "bridge")


@pytest.mark.parametrize(("piece", "overruns"), [(port.PIECE_BYTES, False), (16384, True)])
def test_a_long_run_does_not_overrun_the_bridges_buffers(monkeypatch, piece, overruns):
    monkeypatch.setattr(port, "PIECE_BYTES", piece)
    bridge = plug_in(monkeypatch, Bridge(fresh_board("stochastic", 16, 16384)))
    assert_runs(connect(CORE, "bridge"), 4000)
    assert bool(bridge.lost) == overruns


def test_a_board_behind_a_socket_url():
    board = fresh_board("stochastic")

    def serve():
        with server.accept()[0] as line, suppress(OSError):
            line.settimeout(0.001)
            while True:
                try:
                    if not (sent := line.recv(256)):
                        return
                except TimeoutError:
                    sent = b""
                line.sendall(board.run(sent, 0 if sent else 64))

    with socket.create_server(("127.0.0.1", 0)) as server:
        (thread := threading.Thread(target=serve, daemon=True)).start()
        assert_runs(connect(CORE, f"socket://127.0.0.1:{server.getsockname()[1]}"), 500)
        thread.join()


def test_a_url_that_only_echoes_or_is_unknown():
    with pytest.raises(LinkError, match="no answer"):
        connect(CORE, "loop://", baud=115_200)
    with pytest.raises(LinkError, match="protocol 'nonesuch' not known"):
        connect(CORE, "nonesuch://")
