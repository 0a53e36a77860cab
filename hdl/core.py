"""The ports that every kind of design has in hardware."""

from typing import Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.model import Engine, Mark
from bitpond.model.engines.memory import WORD_BITS
from bitpond.model.protocol import IDENTITY

from .base.lanes import gathered
from .base.memory import bus
from .base.pipeline import flow, handshake

MARKS = data.StructLayout({str(mark.name).lower(): 1 for mark in Mark})


class CoreHardware(wiring.Component):
    """Rows go in on `i` and come out on `o`, one signed word per transfer or, if the engine
    says so, a whole row with its first word lowest.

    `i.p.marks.feed_back` applies to its own word; the other marks are read with a row's last word.
    `o.p.last` ends an output row. `states` shows the states as they are made, `state_lanes` at a
    time, for checking. `idle` says that all rows so far are answered; only then may `bus` be used,
    and it may be left open. `saturated` is the flag of a core that takes codes, and else 0.
    """

    i: Any
    o: Any
    states: Any
    idle: Signal
    saturated: Signal
    bus: Any

    def __init__(self, engine: Engine[Any], state_lanes: int = 1) -> None:
        self.engine, self.core, ports = engine, engine.core, engine.ports
        self.regions = engine.regions()
        self.bus_signature = bus(
            max(IDENTITY.size, ports.states, *(r.rows for r in self.regions.values()))
        )
        word_in = data.StructLayout(
            {"data": signed(ports.input_bits * engine.beat_words), "marks": MARKS}
        )
        word_out = data.StructLayout(
            {"data": signed(ports.output_bits * engine.answer_words), "last": 1}
        )
        super().__init__(
            {
                "i": In(handshake(word_in)),
                "o": Out(handshake(word_out)),
                "states": Out(flow(signed(WORD_BITS * state_lanes))),
                "idle": Out(1),
                "saturated": Out(1),
                "bus": In(self.bus_signature),
            }
        )


def feed(m: Module, words: Any, core: CoreHardware) -> None:
    """Connect a stream of single words to a core, which may take whole rows."""
    if core.engine.whole_rows:
        rows = gathered(m, words, words.p.data, core.engine.beat_words)
        marks = Signal.like(words.p.marks)
        with m.If(words.ready):
            m.d.sync += marks.eq(words.p.marks)
        m.d.comb += [core.i.valid.eq(rows.valid), rows.ready.eq(core.i.ready)]
        m.d.comb += core.i.p.eq(Cat(rows.p, marks))
    else:
        wiring.connect(m, words, core.i)
