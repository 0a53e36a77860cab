"""A core's answers as lines of text."""

from typing import Any

from amaranth import Array, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import BYTES, counter, flow, history, staged
from bitpond.model import Ports
from bitpond.model.core.lines import LINE_END, NUMBER_DIGITS, LineFormat, Status

DIGITS = "0123456789abcdef"


class LineWriter(wiring.Component):
    """Never holds up the core: an answer that begins while a line is going out gets none.

    An answer is told if `wanted` is high with its last word, and `told` follows. `status` is read
    with that word too, and its alarm is kept for the next line.
    """

    i: Any
    wanted: Signal
    status: Signal
    told: Signal
    o: Any

    def __init__(self, form: LineFormat, ports: Ports) -> None:
        self._form, self._words = form, ports.output_words
        inputs = {"i": In(flow(ports.output_bits)), "wanted": In(1), "status": In(len(Status))}
        super().__init__(inputs | {"told": Out(1), "o": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m, form, valid = Module(), self._form, self.i.valid
        place, last = counter(m, self._words, valid)
        sending, missed, alarm = Signal(), Signal(), Signal()
        answers, number = Signal(4 * NUMBER_DIGITS), Signal(4 * NUMBER_DIGITS)
        words = {at: Signal(4 * digits, name=f"word{at}") for at, digits in form.digits.items()}
        status = Signal.like(self.status)
        for at, word in words.items():
            with m.If(valid & ~sending & (place == at)):
                m.d.sync += word.eq(self.i.data)
        with m.If(~sending):
            m.d.sync += [number.eq(answers), status.eq(self.status | alarm)]
        m.d.comb += self.told.eq(valid & last & self.wanted & ~sending & ~missed)
        with m.If(valid):
            m.d.sync += missed.eq(~last & (missed | sending))
        with m.If(valid & last):
            m.d.sync += [answers.eq(answers + 1), alarm.eq((alarm | self.status[0]) & ~self.told)]
        with m.If(self.told):
            m.d.sync += sending.eq(1)

        tag = Const(int(form.tag, 16), 4 * len(form.tag))
        with m.If(self._spell(m, [tag, number, *words.values(), status], sending)):
            m.d.sync += sending.eq(0)
        return m

    def _spell(self, m: Module, fields: list[Value], sending: Value) -> Value:
        """Send the fields while `sending`. Returns a strobe for the line's end."""
        alphabet = DIGITS + " " + LINE_END
        letters: list[Value | int] = []
        for field in fields:
            letters += [field[at - 4 : at] for at in range(len(field), 0, -4)] + [len(DIGITS)]
        letters[-1:] = map(alphabet.index, LINE_END)
        taken = self.o.valid & self.o.ready
        place, last = counter(m, len(letters), taken)
        letter = staged(m, Value.cast(Array(letters)[place]))
        m.d.sync += self.o.p.eq(Array(alphabet.encode())[letter])
        settled = history(m, sending & ~taken, 2).all()
        m.d.sync += self.o.valid.eq(settled)
        return taken & last
