"""Two byte streams, carried in checksummed frames so that no byte is lost, changed or repeated."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import BYTES, flow, staged
from bitpond.model.protocol import (
    CRC_BYTES,
    OFFSET_BITS,
    Kind,
)

from .frames import FrameReceiver, FrameSender
from .ring import Ring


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
