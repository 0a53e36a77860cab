"""Two byte streams, carried in checksummed frames so that no byte is lost, changed or repeated."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc import Algorithm
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from bitpond.model.protocol import (
    CRC_BYTES,
    ESCAPE,
    ESCAPE_XOR,
    FLAG,
    HEADER,
    MAX_FRAME,
    MAX_PAYLOAD,
    OFFSET_BITS,
    Kind,
)

from .memory import ram
from .pipeline import flow, handshake, staged

BYTES = handshake(8)


class Ring(wiring.Component):
    """A circular buffer, addressed by stream offset, that fits a single-port RAM.

    `write` appends at `head`. `o` gives the bytes from `tail` up to `limit`, one in 4 clocks at
    most. `move_head` and `move_tail` set those pointers to `new_head` and `new_tail`.
    """

    write: Any
    o: Any
    head: Signal
    tail: Signal
    limit: Signal
    move_head: Signal
    move_tail: Signal
    new_head: Signal
    new_tail: Signal

    def __init__(self, size: int, ram_style: str, offset_bits: int = OFFSET_BITS) -> None:
        self._size, self._ram_style = size, ram_style
        super().__init__(
            {"write": In(flow(8)), "o": Out(BYTES), "move_head": In(1), "move_tail": In(1)}
            | dict.fromkeys(["limit", "new_head", "new_tail"], In(offset_bits))
            | dict.fromkeys(["head", "tail"], Out(offset_bits))
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.scratch = memory = ram(8, self._size, ram_style=self._ram_style)
        reader, writer = memory.read_port(), memory.write_port()
        address = Mux(self.write.valid, self.head, self.tail)
        m.d.comb += [reader.addr.eq(address), reader.en.eq(~self.write.valid)]
        m.d.comb += [writer.addr.eq(address), writer.en.eq(self.write.valid)]
        m.d.comb += writer.data.eq(self.write.data)
        with m.If(self.move_head):
            m.d.sync += self.head.eq(self.new_head)
        with m.Elif(self.write.valid):
            m.d.sync += self.head.eq(self.head + 1)

        fetched, taken = Signal(), Signal()
        m.d.sync += taken.eq(self.o.valid & self.o.ready)
        busy = self.write.valid | self.o.valid | fetched | taken
        m.d.sync += fetched.eq(~busy & (self.tail != self.limit))
        with m.If(fetched):
            m.d.sync += [self.o.valid.eq(1), self.o.p.eq(reader.data)]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.move_tail):
            m.d.sync += self.tail.eq(self.new_tail)
            m.d.sync += [fetched.eq(0), taken.eq(0), self.o.valid.eq(0)]
        with m.Elif(taken):
            m.d.sync += self.tail.eq(self.tail + 1)
        return m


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


class Transport(wiring.Component):
    """Between the wire's bytes and two reliable streams, each with a buffer of `size` bytes.

    The host never has more than a buffer's worth under way, so `replies` need not be stalled.
    `opened` strobes when the host starts afresh.
    """

    wire_in: Any
    wire_out: Any
    commands: Any
    replies: Any
    opened: Signal

    def __init__(self, size: int, ram_style: str) -> None:
        self._rings = Ring(size, ram_style), Ring(size, ram_style)
        super().__init__(
            {"wire_in": In(flow(8)), "wire_out": Out(BYTES), "opened": Out(1)}
            | {"commands": Out(BYTES), "replies": In(flow(8))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.inbox, m.submodules.outbox = inbox, outbox = self._rings
        m.submodules.receiver = receiver = FrameReceiver()
        m.submodules.sender = sender = FrameSender()
        wiring.connect(m, wiring.flipped(self.wire_in), receiver.i)
        wiring.connect(m, receiver.body, inbox.write)
        wiring.connect(m, inbox.o, wiring.flipped(self.commands))
        wiring.connect(m, wiring.flipped(self.replies), outbox.write)
        wiring.connect(m, outbox.o, sender.i)
        wiring.connect(m, sender.o, wiring.flipped(self.wire_out))

        is_open, accepted = Signal(), Signal(OFFSET_BITS)
        good = receiver.ended & receiver.intact
        in_order = staged(m, (receiver.kind == Kind.DATA) & (receiver.offset == accepted))
        accept, rewind = Signal(), Signal()
        m.d.sync += [
            accept.eq(good & in_order & is_open),
            self.opened.eq(good & (receiver.kind == Kind.OPEN)),
            rewind.eq(good & (receiver.kind == Kind.REWIND) & is_open),
            sender.restart.eq(self.opened | rewind | good & ~is_open),
            # A frame's bytes lie beyond `accepted` until its CRC has passed, or are taken back.
            inbox.move_head.eq(staged(m, receiver.ended)),
            outbox.move_tail.eq(self.opened | rewind),
        ]
        with m.If(self.opened):
            m.d.sync += [is_open.eq(1), accepted.eq(0)]
        with m.Elif(accept):
            m.d.sync += accepted.eq(inbox.head - CRC_BYTES)
        m.d.comb += [
            inbox.limit.eq(accepted),
            inbox.new_head.eq(accepted),
            inbox.move_tail.eq(self.opened),
            outbox.limit.eq(outbox.head),
            outbox.move_head.eq(self.opened),
            outbox.new_tail.eq(receiver.offset),
            sender.offset.eq(outbox.tail),
            sender.kind.eq(Mux(is_open, Kind.DATA, Kind.CLOSED)),
        ]
        return m
