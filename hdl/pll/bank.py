"""One phase-locked loop's datapath, which a bank of loops in RAM passes through in turn."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import lanes_of, stored, table
from bitpond.hdl.base.memory import lookup
from bitpond.hdl.base.pipeline import (
    MULTIPLY_LATENCY,
    counter,
    flow,
    history,
    multiply,
    narrowed,
    saturate,
    staged,
)
from bitpond.model.pll.spec import DETECTOR_SHIFT, FILTER_SHIFT, PHASE_BITS, TABLE_BITS, sine_table

WORD = signed(PHASE_BITS)
PHASOR = data.StructLayout({"cosine": signed(TABLE_BITS), "sine": signed(TABLE_BITS)})
LOOP = data.StructLayout({"phase": WORD, "speed": WORD, "detuning": WORD, "slipped": 1})


def phasor(m: Module, name: str, phase: Value) -> list[Value]:
    """An oscillator's cosine and sine, 2 clocks after its phase."""
    sines = sine_table() % (1 << TABLE_BITS)
    words = (np.roll(sines, -len(sines) // 4) | sines << TABLE_BITS).tolist()
    return lanes_of(staged(m, table(m, name, PHASOR.size, words, phase[-TABLE_BITS:])), TABLE_BITS)


class PllBank(wiring.Component):
    """`start` moves every loop on by one step, one in each clock.

    Each loop's oscillator shows on `output`, and what it hears is due on `i` and `q` after
    `latency` clocks. Loops are set up in turn through `load`. Whatever is written shows on
    `written`, with `done` on the last. `peek` reads a loop between steps. Only `detuned` loops
    store a detuning, and whether they have ever passed half a turn.
    """

    start: Signal
    load: Any
    output: Any
    i: Signal
    q: Signal
    written: Any
    done: Signal
    peek: Any

    def __init__(self, loops: int, latency: int, *, detuned: bool = False) -> None:
        self._loops, self._latency, self._detuned = loops, latency, detuned
        self.lag = latency + MULTIPLY_LATENCY + 6
        """The clocks from a loop's `output` until it is `written`."""
        super().__init__(
            {"start": In(1), "load": In(flow(LOOP)), "output": Out(flow(PHASOR))}
            | {"i": In(WORD), "q": In(WORD), "written": Out(flow(LOOP)), "done": Out(1)}
            | {"peek": In(lookup(LOOP, loops))}
        )

    def elaborate(self, platform: object) -> Module:
        m, loops, new, write = Module(), self._loops, self.written.data, self.written.valid
        scan = Signal()
        index, last = counter(m, loops, scan)
        m.d.sync += scan.eq(self.start | scan & ~last)
        at_error = 3 + self._latency + MULTIPLY_LATENCY + 2
        passing = history(m, scan, at_error + 2)

        def column(name: str, value: Value, clock: int) -> Value:
            """A field of each loop, read so as to arrive so many clocks into its pass."""
            wanted = index if clock == 1 else counter(m, loops, passing[clock - 1])[0]
            address = Mux(passing[clock - 1], wanted, self.peek.addr)
            return stored(m, name, loops, value, write, address).as_signed()

        phase = column("phases", new.phase, 1)
        cosine, sine = phasor(m, "oscillator", phase)
        m.d.comb += [self.output.valid.eq(passing[3]), self.output.data.eq(Cat(cosine, sine))]
        m.d.comb += self.peek.data.phase.eq(phase)

        ahead = multiply(m, "ahead", staged(m, cosine, self._latency), self.q)
        behind = multiply(m, "behind", staged(m, sine, self._latency), self.i)
        error = staged(
            m, saturate(staged(m, (ahead - behind).shift_right(DETECTOR_SHIFT)), PHASE_BITS)
        )

        speed = staged(m, column("speeds", new.speed, at_error - 1))
        speed = staged(
            m, narrowed(staged(m, speed) + (staged(m, error - speed) >> FILTER_SHIFT), PHASE_BITS)
        )

        phase, kept = staged(m, phase, at_error), Value.cast(0)
        if self._detuned:
            # The detuning needs no top bit, so the flag takes its place.
            kept = column("detunings", Cat(new.detuning[:-1], new.slipped), at_error)
            m.d.comb += self.peek.data.slipped.eq(kept[-1])
            kept = staged(m, kept)
            phase += kept[:-1].as_signed()
        unwrapped, kept = staged(m, phase) + speed, staged(m, kept)
        slips = staged(m, unwrapped[PHASE_BITS - 1 :])
        moved = staged(m, Cat(unwrapped[:PHASE_BITS], speed))
        moving = history(m, passing[-1], 1)[-1]
        m.d.sync += [write.eq(moving | self.load.valid), new.eq(Mux(moving, moved, self.load.data))]
        if self._detuned:
            kept = staged(m, kept)
            with m.If(moving):
                m.d.sync += new.detuning.eq(kept)
                m.d.sync += new.slipped.eq(kept[-1] | slips.any() & ~slips.all())
        m.d.comb += self.done.eq(write & counter(m, loops, write)[1])
        return m
