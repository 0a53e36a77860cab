"""The design as a board holds it: the link's Verilog, between a PLL and the UART's pins."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth import ClockDomain, Elaboratable, Instance, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from bitpond.hdl.export.verilog import to_verilog
from bitpond.hdl.kinds import component
from bitpond.hdl.link.link import Link
from bitpond.hdl.sources.standalone import Standalone
from bitpond.model import Engine, InputError
from bitpond.model.engines.conditioned import Conditioned
from bitpond.model.engines.footprint import Footprint
from bitpond.model.protocol import BAUDS, MAX_FRAME

from .catalog import Board
from .families.family import Family, pin
from .sensors.pins import connect

LINK_MODULE = "bitpond_link"
LINK_FILE = f"{LINK_MODULE}.v"
MAX_BUFFER = 1 << 15
LINK_CELLS = 1100
LEAST_QUEUE = 256
MIN_DIVISOR = 8
MAX_BAUD_ERROR = 0.0102
START_MICROSECONDS = 20
"""iCE40 block RAM reads as zeros for some microseconds after configuration."""


@dataclass(frozen=True)
class Timing:
    """A clock and a baud rate that go together."""

    mhz: float
    baud: int

    @property
    def divisor(self) -> int:
        """Clocks per bit."""
        return round(self.mhz * 1e6 / self.baud)

    @property
    def usable(self) -> bool:
        """Whether the UART's rate comes close enough to the baud rate."""
        return (
            self.divisor >= MIN_DIVISOR
            and abs(self.mhz * 1e6 / self.divisor / self.baud - 1) <= MAX_BAUD_ERROR
        )


def timings(
    board: Board, family: Family, mhz: float | None = None, *, dsps: bool = True
) -> list[Timing]:
    """The clocks to try, fastest first: all at the board's baud rate, or the one nearest `mhz`."""
    clocks = sorted(family.clocks(), reverse=True)
    if mhz is None:
        found = [Timing(clock, board.baud) for clock in clocks if clock <= family.top_mhz]
    else:
        most = family.dsp_mhz if dsps else math.inf
        if mhz > most:
            raise InputError(
                f"the {board.name}'s DSP blocks are rated for {most:g} MHz, not {mhz:g}: "
                "ask for a lower --clock, or for none"
            )
        nearest = min((c for c in clocks if c <= most), key=lambda clock: abs(clock - mhz))
        if not abs(nearest - mhz) <= 0.1 * mhz:
            raise InputError(
                f"the {board.name} cannot make a clock of {mhz:g} MHz: the nearest is {nearest:g}"
            )
        found = [Timing(nearest, baud) for baud in (board.baud, *BAUDS) if baud <= board.baud]
    if not (found := [timing for timing in found if timing.usable]):
        raise InputError(f"no clock of the {board.name} gives {board.baud:,} baud")
    return found if mhz is None else found[:1]


class Buffers(NamedTuple):
    """The size of each of the link's two buffers, and the sort of RAM that they take."""

    size: int
    ram_style: str = "auto"

    def link_footprint(self) -> Footprint:
        """What the link takes with them."""
        return Footprint(LINK_CELLS, memories=((8, self.size),) * 2 * (self.ram_style != "huge"))


def link_buffers(engine: Engine[Any], board: Board) -> Buffers:
    """The board's usual buffers if the core leaves room for them, and else smaller ones.

    They never hold less than a row and two frames, and do not depend on the lanes.
    """
    ports = engine.ports
    row_bytes = (
        max(ports.input_words * ports.input_bits, ports.output_words * ports.output_bits) // 8
    )
    size = 1 << (row_bytes + 2 * MAX_FRAME).bit_length()
    if size > MAX_BUFFER:
        most = MAX_BUFFER - 2 * MAX_FRAME - 1
        raise InputError(f"the serial link takes rows of up to {most:,} bytes, not {row_bytes:,}")
    family, own = board.family(), engine.with_lanes(1).footprint()
    if board.buffer_ram == "huge" and len(family.in_large_ram(own)) + 2 <= family.large_rams:
        return Buffers(max(size, board.buffer_bytes), "huge")
    while size < board.buffer_bytes:
        if family.usage(own + Buffers(2 * size).link_footprint())[1] > family.capacity[1]:
            break
        size *= 2
    return Buffers(size)


def queue_depth(engine: Engine[Any], channels: int, clocks_per_row: float) -> int:
    """Room for the words that a sensor sends during the core's slowest row, or a block RAM's."""
    bare = engine.bare if isinstance(engine, Conditioned) else engine
    scaled = bare.slowest_row() * bare.rough_clocks() / bare.with_lanes(1).rough_clocks()
    slowest = min(scaled, bare.real_time_clocks())
    return max(LEAST_QUEUE, 1 << int(channels * (slowest / clocks_per_row + 2)).bit_length())


def link_verilog(engine: Engine[Any], board: Board, timing: Timing) -> str:
    """All of a board's logic but the clock: what is synthesised, and what the emulator runs."""
    if board.attached:
        source, hertz = board.attached.source, timing.mhz * 1e6
        depth = queue_depth(engine, source.channels, hertz / source.rate)
        top = Standalone(component(engine), source, hertz, timing.divisor, depth)
        return to_verilog(top, LINK_MODULE)
    link = Link(component(engine), timing.divisor, *link_buffers(engine, board))
    return to_verilog(link, LINK_MODULE)


class Top(Elaboratable):
    """Holds the link in reset until the PLL has locked and the block RAM is awake."""

    def __init__(self, board: Board, family: Family, mhz: float) -> None:
        self._board, self._family, self._mhz = board, family, mhz

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain(reset_less=True)
        locked, steady, running = Signal(), Signal(), Signal()
        if settings := self._family.clocks()[self._mhz]:
            self._family.add_pll(m, settings, domain.clk, locked)
        else:
            m.d.comb += [domain.clk.eq(self._family.oscillator(m)), locked.eq(1)]
        for resource, names in self._board.pulled_up:
            ports = platform.request(resource, dir="-")
            for name in names:
                buffer: Any = io.Buffer("o", getattr(ports, name))
                m.submodules[name] = buffer
                m.d.comb += [buffer.o.eq(1), buffer.oe.eq(0)]
        m.submodules.lock = FFSynchronizer(locked, steady)
        timer = Signal(int(START_MICROSECONDS * self._mhz).bit_length() + 1)
        with m.If(~steady):
            m.d.sync += timer.eq(0)
        with m.Elif(~timer[-1]):
            m.d.sync += timer.eq(timer + 1)
        m.d.sync += running.eq(timer[-1])

        uart = platform.request("uart", 0, dir="-")
        if attached := self._board.attached:
            wires = connect(m, self._board, self._family, attached)
        else:
            wires = {"i_rx": pin(m, "i", uart.rx)}
        m.submodules.link = Instance(
            LINK_MODULE, i_clk=domain.clk, i_rst=~running, **wires, o_tx=pin(m, "o", uart.tx)
        )
        return m
