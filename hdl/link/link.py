"""The serial link: a core behind a UART."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import gathered
from bitpond.hdl.base.pipeline import BYTES, counter, flow, handshake, history
from bitpond.hdl.control import Control
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.engines.parallel.burst import Burst
from bitpond.model.ports import MARK_BITS
from bitpond.model.protocol import Op

from .transport import Transport
from .uart import UartReceiver, UartTransmitter


class Interpreter(wiring.Component):
    """Carries out commands through a control block. All but input rows wait for an idle core."""

    commands: Any
    replies: Any
    reset_core: Signal

    def __init__(self, control: Control) -> None:
        self._control = control
        super().__init__({"commands": In(BYTES), "replies": Out(flow(8)), "reset_core": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, access, ports = self._control, self._control.access, self._control.engine.ports
        word_bytes = ports.input_bits // 8

        op, argument, left = Signal(MARK_BITS + 1), Signal(32, reset_less=True), Signal(2)
        words, word, marks = handshake(0).create(), argument[-ports.input_bits :], op
        _, last_word = counter(m, ports.input_words, words.valid & words.ready)
        beats = words
        if core.engine.whole_rows:
            beats, marks = gathered(m, words, word, ports.input_words), Signal(MARK_BITS)
            word = beats.p
            with m.If(words.ready):
                m.d.sync += marks.eq(op)
        m.d.comb += [core.i.valid.eq(beats.valid), beats.ready.eq(core.i.ready)]
        m.d.comb += [
            core.i.p.data.eq(word),
            core.i.p.marks.eq(marks),
            access.w_data.eq(argument[-16:]),
        ]

        # Output words leave a byte at a time, whatever the commands are doing.
        index, last_byte = counter(m, len(core.o.p.data) // 8, core.o.valid)
        m.d.comb += core.o.ready.eq(last_byte)
        m.d.sync += self.replies.valid.eq(core.o.valid)
        high = Signal()
        read, output = access.r_data.word_select(high, 8), core.o.p.data.word_select(index, 8)
        m.d.sync += self.replies.data.eq(Mux(access.request, read, output))

        # These have no reset, so that an `OPEN` frame cannot send a write astray.
        row, column = (Signal.like(s, reset_less=True) for s in (access.row, access.column))
        m.d.comb += [access.row.eq(row), access.column.eq(column)]
        with m.FSM():
            with m.State("fetch"):
                m.d.comb += self.commands.ready.eq(1)
                m.d.sync += op.eq(self.commands.p)
                with m.If(self.commands.valid):
                    m.next = "decode"
            with m.State("decode"):
                m.d.sync += left.eq(Mux(op[-1], Mux(op == Op.SEEK, 3, 1), word_bytes - 1))
                with m.If(~op[-1] | (op == Op.SEEK) | (op == Op.WRITE)):
                    m.next = "argument"
                with m.Else():
                    m.next = "wait"
            with m.State("argument"):
                m.d.comb += self.commands.ready.eq(1)
                with m.If(self.commands.valid):
                    m.d.sync += [argument.eq(Cat(argument[8:], self.commands.p)), left.eq(left - 1)]
                    with m.If((left == 0) & op[-1]):
                        m.next = "wait"
                    with m.Elif(left == 0):
                        m.next = "word"
            with m.State("word"):
                m.d.comb += words.valid.eq(1)
                with m.If(words.ready & last_word):
                    m.next = "fetch"
                with m.Elif(words.ready):
                    m.next = "decode"
            with m.State("wait"), m.If(core.idle):
                m.next = "execute"
            with m.State("execute"):
                m.next = "fetch"
                with m.Switch(op):
                    with m.Case(Op.RESET):
                        m.d.comb += self.reset_core.eq(1)
                    with m.Case(Op.SEEK):
                        m.d.sync += [row.eq(argument), column.eq(argument[-8:])]
                    with m.Case(Op.SYNC):
                        m.d.sync += self.replies.valid.eq(1)
                    with m.Case(Op.READ, Op.WRITE):
                        m.d.sync += [access.request.eq(1), access.write.eq(op == Op.WRITE)]
                        m.next = "access"
            with m.State("access"), m.If(access.done):
                m.d.sync += [self.replies.valid.eq(~access.write), high.eq(~high)]
                with m.If(high):
                    m.d.sync += [access.request.eq(0), row.eq(row + 1)]
                    m.next = "fetch"
        return m


class Link(wiring.Component):
    """A core, its commands and their transport, between a UART's two wires.

    The buffers' size, a power of two, bounds how much the host may have under way.
    """

    rx: Signal
    tx: Signal

    def __init__(
        self, core: CoreHardware, divisor: int, buffer_bytes: int, ram_style: str = "auto"
    ) -> None:
        self._core, self._divisor = Burst(core) if core.engine.burst_rows else core, divisor
        self._buffer_bytes, self._ram_style = buffer_bytes, ram_style
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = UartReceiver(self._divisor)
        m.submodules.transmitter = transmitter = UartTransmitter(self._divisor)
        m.submodules.transport = transport = Transport(self._buffer_bytes, self._ram_style)
        m.submodules.control = control = Control(self._core, self._buffer_bytes.bit_length() - 1)
        interpreter = Interpreter(control)
        m.d.comb += control.reset.eq(transport.opened | interpreter.reset_core)
        opening = history(m, transport.opened, 1).any()  # until the core has fallen silent too
        m.submodules.interpreter = ResetInserter(opening)(interpreter)
        wiring.connect(m, receiver.o, transport.wire_in)
        wiring.connect(m, transport.wire_out, transmitter.i)
        wiring.connect(m, transport.commands, interpreter.commands)
        wiring.connect(m, interpreter.replies, transport.replies)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        return m
