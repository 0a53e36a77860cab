"""What any host port needs of a core: its identity, its reset, and its memory."""

import struct
from typing import Any

from amaranth import (
    Array,
    Cat,
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Module,
    Mux,
    ResetSignal,
    Signal,
)
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.model.engines.memory import WORD_BITS, address_bits
from bitpond.model.protocol import IDENTITY, IDENTITY_COLUMN, VERSION

from .base.memory import BUS_LATENCY
from .base.pipeline import staged
from .core import CoreHardware


def access(row_bits: int) -> wiring.Signature:
    """One word's read or write, as the host's port sees it.

    The port holds `request`, and all else that it drives, until `done`. That and `r_data` then
    stay until it drops `request`, which it must do for a clock at least.
    """
    driven = {"request": 1, "write": 1, "column": 8, "row": row_bits, "w_data": WORD_BITS}
    members = {name: Out(bits) for name, bits in driven.items()}
    return wiring.Signature(members | {"done": In(1), "r_data": In(WORD_BITS)})


class Control(wiring.Component):
    """A core's streams, `i` and `o`, with `access` to its states, contents and identity.

    An access may be asked for at any time. It waits until the core is `idle`, with every row that
    was offered answered, and holds up new rows for its few clocks. `reset` resets the core alone.
    The identity tells the host that its port buffers 2**`buffer_bits` bytes.
    """

    i: Any
    o: Any
    access: Any
    reset: Signal
    idle: Signal

    def __init__(self, core: CoreHardware, buffer_bits: int) -> None:
        self._core, self.engine = core, core.engine
        identity = IDENTITY.pack(VERSION, buffer_bits, core.engine.shape_id())
        self._identity = [word for (word,) in struct.iter_unpack("<H", identity)]
        streams = {name: core.signature.members[name] for name in ("i", "o")}
        super().__init__(
            streams | {"access": In(access(len(core.bus.row))), "reset": In(1), "idle": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, bus, asked = self._core, self._core.bus, self.access
        # The core's reset reaches far, so it comes straight from one register.
        m.domains.core = ClockDomain(local=True)
        reset = staged(m, ResetSignal() | self.reset)
        m.d.comb += [ClockSignal("core").eq(ClockSignal()), ResetSignal("core").eq(reset)]
        m.submodules.core = DomainRenamer("core")(core)

        wiring.connect(m, core.o, wiring.flipped(self.o))
        m.d.comb += [
            core.i.p.eq(self.i.p),
            core.i.valid.eq(self.i.valid & ~bus.enable),
            self.i.ready.eq(core.i.ready & ~bus.enable),
        ]

        idle, elapsed = core.idle & ~self.i.valid, Signal(BUS_LATENCY)
        m.d.sync += [
            self.idle.eq(idle),
            bus.enable.eq(asked.request & (bus.enable | idle)),
            elapsed.eq(Mux(asked.request, Cat(bus.enable, elapsed), 0)),
            bus.write.eq(asked.write & bus.enable & ~elapsed[0] & asked.request),
        ]
        identity = Array(self._identity)[asked.row[: address_bits(len(self._identity))]]
        m.d.comb += [
            bus.column.eq(asked.column),
            bus.row.eq(asked.row),
            bus.w_data.eq(asked.w_data),
            asked.done.eq(elapsed[-1]),
            asked.r_data.eq(Mux(staged(m, asked.column == IDENTITY_COLUMN), identity, bus.r_data)),
        ]
        return m
