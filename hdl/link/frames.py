"""Checksummed frames on a stream of bytes."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc import Algorithm
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import BYTES, flow, staged
from bitpond.model.protocol import (
    CRC_BYTES,
    ESCAPE,
    ESCAPE_XOR,
    FLAG,
    HEADER,
    MAX_FRAME,
    MAX_PAYLOAD,
    OFFSET_BITS,
)


class FrameReceiver(wiring.Component):
    """Unescapes and checks frames, whose bytes come at least 4 clocks apart.

    Everything after a header goes out on `body` at once, CRC included. `ended` then strobes, with
    `intact` and the frame's `kind` and `offset`. A flag byte always starts afresh.
    """

    i: Any
    body: Any
    ended: Signal
    intact: Signal
    kind: Signal
    offset: Signal

    def __init__(self, checksum: Algorithm = CRC32_ISO_HDLC) -> None:
        self.crc = checksum(data_width=8).create()
        super().__init__(
            {"i": In(flow(8)), "body": Out(flow(8)), "ended": Out(1), "intact": Out(1)}
            | {"kind": Out(8), "offset": Out(OFFSET_BITS)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = self.crc
        escaped, arrived, count = Signal(), Signal(), Signal(range(MAX_FRAME + 2))
        flag, escape = self.i.data == FLAG, self.i.data == ESCAPE
        too_long, in_body, long_enough = count == MAX_FRAME + 1, Signal(), Signal()
        m.d.sync += [
            self.ended.eq(self.i.valid & flag),
            arrived.eq(self.i.valid & ~flag & ~escape & ~too_long),
            self.intact.eq(staged(m, crc.match_detected) & long_enough & ~too_long),
        ]
        with m.If(self.i.valid):
            m.d.sync += escaped.eq(escape)
            m.d.sync += self.body.data.eq(self.i.data ^ Mux(escaped, ESCAPE_XOR, 0))
        m.d.comb += [crc.start.eq(self.ended), crc.valid.eq(arrived), crc.data.eq(self.body.data)]
        m.d.comb += self.body.valid.eq(arrived & in_body)
        with m.If(self.ended):
            m.d.sync += [count.eq(0), in_body.eq(0), long_enough.eq(0)]
        with m.Elif(arrived):
            m.d.sync += count.eq(count + 1)
            m.d.sync += in_body.eq(in_body | (count == HEADER.size - 1))
            m.d.sync += long_enough.eq(long_enough | (count == HEADER.size + CRC_BYTES - 1))
        with m.If(arrived & ~in_body):
            header = Cat(self.kind, self.offset)
            m.d.sync += header.eq(Cat(header[8:], self.body.data))
        return m


class FrameSender(wiring.Component):
    """Frames the bytes on `i`, the first of which has `offset`, as soon as there are any.

    `restart` breaks off the frame under way and sends a new one, even if that is empty.
    """

    i: Any
    o: Any
    kind: Signal
    offset: Signal
    restart: Signal

    def __init__(self) -> None:
        super().__init__(
            {"i": In(BYTES), "o": Out(BYTES), "restart": In(1)}
            | {"kind": In(8), "offset": In(OFFSET_BITS)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()

        # One byte waits here until the wire has taken it, escaped unless it is a flag.
        byte, waiting, literal, escaped = Signal(8), Signal(), Signal(), Signal()
        special = staged(m, (byte == FLAG) | (byte == ESCAPE)) & ~literal
        m.d.comb += self.o.valid.eq(waiting & staged(m, waiting))
        m.d.comb += self.o.p.eq(Mux(escaped, byte ^ ESCAPE_XOR, Mux(special, ESCAPE, byte)))
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [escaped.eq(special & ~escaped), waiting.eq(special & ~escaped)]

        count, owed = Signal(range(MAX_FRAME)), Signal()
        room = staged(m, count != MAX_PAYLOAD)
        m.d.sync += [crc.valid.eq(0), crc.start.eq(0)]
        m.d.comb += crc.data.eq(byte)

        def send(value: Any, *, summed: bool) -> None:
            m.d.sync += [byte.eq(value), waiting.eq(1), literal.eq(0), count.eq(count + 1)]
            m.d.sync += crc.valid.eq(summed)

        def go(state: str) -> None:
            m.d.sync += count.eq(0)
            m.next = state

        def unless_restarted() -> None:
            with m.If(self.restart):
                m.next = "flag"

        with m.FSM():
            with m.State("idle"), m.If(~waiting & (self.i.valid | owed) & ~self.restart):
                m.d.sync += [crc.start.eq(1), owed.eq(0)]
                go("header")
            with m.State("header"):
                with m.If(~waiting):
                    send(
                        Array([self.kind, self.offset[:8], self.offset[8:]])[count[:2]], summed=True
                    )
                    with m.If(count[:2] == HEADER.size - 1):
                        go("payload")
                unless_restarted()
            with m.State("payload"):
                with m.If(~waiting & self.i.valid & room):
                    m.d.comb += self.i.ready.eq(1)
                    send(self.i.p, summed=True)
                with m.Elif(~waiting):
                    go("crc")
                unless_restarted()
            with m.State("crc"):
                with m.If(~waiting):
                    send(crc.crc.word_select(count[:2], 8), summed=False)
                    with m.If(count[:2] == CRC_BYTES - 1):
                        go("flag")
                unless_restarted()
            with m.State("flag"), m.If(~waiting):
                m.d.sync += [byte.eq(FLAG), waiting.eq(1), literal.eq(1)]
                m.next = "idle"
        with m.If(self.restart):
            m.d.sync += owed.eq(1)
        return m
