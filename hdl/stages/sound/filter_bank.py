"""A bank of resonators that share one multiplier of logic, so that it needs no DSP block."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import counter, narrowed, saturate, staged
from bitpond.hdl.stages.conditioner import ConditionerHardware
from bitpond.model.stages.sound.spec import (
    BAND_CLOCKS,
    ENERGY_BITS,
    FILTER_BITS,
    FILTER_FRACTION,
    LEVEL_BITS,
    LEVEL_FRACTION,
    SAMPLE_BITS,
    FilterBank,
)

DIGIT_BITS = DIGITS = 4
WIDE_BITS = FILTER_BITS + 3
"""Holds whatever a resonator makes before it is saturated."""
ENERGY = 4
"""A band's word of RAM after two for each resonator, which take turns to be its y1 and y2."""
MOST_SHIFTS = ENERGY_BITS - LEVEL_FRACTION - 1


class FilterBankHardware(ConditionerHardware):
    """A band is begun every 8 clocks, and takes 20. Counted from its first, these are:

     0 read y1     3..6 multiply by a digit     5 read y2     11 sum     12 write y
     4..16 the same for the second resonator    15 read the energy       19 write it

    After a frame's last sample, each energy is shifted left until its logarithm shows.
    """

    spec: FilterBank

    def elaborate(self, platform: object) -> Module:
        m, spec, i, o = Module(), self.spec, self.i, self.o
        m.submodules.states = states = ram(*spec.memory)
        reader, writer = states.read_port(), states.write_port()
        taken, filtering, done, rest = i.valid & i.ready, Signal(), Signal(), Signal()
        at = Signal(BAND_CLOCKS, init=1)
        with m.If(filtering):
            m.d.sync += at.eq(at.rotate_left(1))
        band, final = counter(m, spec.bands + 2, at[7])
        # The bands that are in their second and third 8 clocks, and whether there are any.
        second, third, live = Signal.like(band), Signal.like(band), Signal(2)
        with m.If(at[7]):
            m.d.sync += [second.eq(band), third.eq(second), live.eq(Cat(band < spec.bands, live))]

        last, change = Signal(signed(SAMPLE_BITS)), Signal(signed(SAMPLE_BITS + 1))
        heard, turn, marks = Signal(2), Signal(), o.p.marks
        sample, closes = counter(m, spec.hop, done, clear=rest)
        with m.If(taken):
            m.d.sync += [last.eq(i.p.data), change.eq(Mux(heard[0], i.p.data - last, 0))]
            m.d.sync += marks.eq(Mux(sample == 0, 0, marks.as_value()) | i.p.marks.as_value())
        with m.If(done):
            m.d.sync += [heard.eq(Cat(1, heard)), turn.eq(~turn)]
        with m.If(rest & marks.end_sequence):
            m.d.sync += heard.eq(0)

        # RAM is never cleared: a word counts as 0 until it has been written in this sequence.
        word, older = Signal(ENERGY_BITS), staged(m, at[1] | at[5])
        m.d.sync += word.eq(Mux(Mux(older, heard[1], heard[0]), reader.data, 0))
        y, passed = self._resonator(m, narrowed(word, FILTER_BITS), change, at, band, second)
        clipped = staged(m, saturate(passed, FILTER_BITS))
        size = staged(m, (clipped ^ clipped[-1].replicate(FILTER_BITS))[2 : FILTER_BITS - 1] | 3)
        so_far = staged(m, Mux(staged(m, sample == 0), word[1:], word))
        energy = staged(m, (so_far + size)[:ENERGY_BITS])

        giving, last_given = counter(m, spec.bands, o.valid & o.ready)
        place = Const(ENERGY, 3)
        reads = {0: Cat(turn, 0, 0, band), 4: Cat(turn, 1, 0, band), 5: Cat(~turn, 0, 0, band)}
        m.d.comb += reader.addr.eq(Cat(~turn, 1, 0, second))
        for clock, address in (reads | {7: Cat(place, second)}).items():
            with m.If(at[clock]):
                m.d.comb += reader.addr.eq(address)
        with m.If(~filtering):
            m.d.comb += reader.addr.eq(Cat(place, giving))
        slot = Mux(at[4], Cat(~turn, 0, 0, second), Cat(Mux(at[3], place, Cat(~turn, 1)), third))
        m.d.comb += [
            writer.addr.eq(staged(m, slot)),
            writer.data.eq(staged(m, Mux(at[3], energy, saturate(y, FILTER_BITS)))),
            writer.en.eq(staged(m, at[4] & live[0] | (at[0] | at[3]) & live[1])),
        ]

        shifted, shifts = Signal(ENERGY_BITS), Signal(range(MOST_SHIFTS + 1))
        level = staged(m, (shifts << LEVEL_FRACTION) + shifted[MOST_SHIFTS:])[:LEVEL_BITS]
        m.d.comb += o.p.data.eq((level ^ 1 << LEVEL_BITS - 1) << self.bits - LEVEL_BITS)
        with m.FSM() as fsm:
            with m.State("wait"), m.If(i.valid):
                m.next = "filter"
            with m.State("filter"), m.If(at[7] & final):
                m.next = "count"
            with m.State("count"):
                m.next = "wait"
                with m.If(closes | marks.end_sequence):
                    m.next = "address"
            with m.State("address"):
                m.next = "read"
            with m.State("read"):
                m.next = "load"
            with m.State("load"):
                m.d.sync += [shifted.eq(word), shifts.eq(MOST_SHIFTS)]
                m.next = "shift"
            with m.State("shift"):
                with m.If(shifted[-1] | (shifts == 0)):
                    m.next = "offer"
                with m.Else():
                    m.d.sync += [shifted.eq(shifted << 1), shifts.eq(shifts - 1)]
            with m.State("offer"), m.If(o.ready):
                m.next = "address"
                with m.If(last_given):
                    m.next = "rest"
            with m.State("rest"):
                m.next = "wait"
        flags = {"wait": i.ready, "filter": filtering, "count": done, "offer": o.valid}
        m.d.comb += [flag.eq(fsm.ongoing(name)) for name, flag in (flags | {"rest": rest}).items()]
        m.d.comb += self.idle.eq(i.ready)
        return m

    def _resonator(
        self, m: Module, word: Value, change: Value, at: Value, band: Value, second: Value
    ) -> tuple[Value, Value]:
        """Its new y and what it passes on, in clocks 12 and 16, from the words that were read."""
        spec = self.spec
        y1, y2, digits = Signal.like(word), Signal.like(word), Signal(DIGITS * DIGIT_BITS)
        tuning = _picked(m, [_signed_digits(tuning) for tuning in spec.tunings], band)
        m.d.sync += digits.eq(digits[DIGIT_BITS:])
        with m.If(at[2] | at[6]):
            m.d.sync += [y1.eq(word), digits.eq(tuning)]
        with m.If(at[7] | at[3]):
            m.d.sync += y2.eq(word)

        def times(bit: int) -> Value:
            return Mux(digits[bit], y1, 0).as_signed()

        low = staged(m, times(0) + times(1).shift_left(1))
        high = staged(m, times(2) - times(3).shift_left(1))
        part, product = staged(m, low + high.shift_left(2)), Signal(signed(WIDE_BITS + 2))
        opens = staged(m, at[4] | at[0])
        m.d.sync += product.eq(Mux(opens, 0, product.shift_right(DIGIT_BITS)) + part)

        passed = Signal(signed(WIDE_BITS))
        x = Mux(at[0], change.shift_left(FILTER_FRACTION), passed).shift_right(1)
        mixed, least = staged(m, y2 + x), min(spec.dampings)
        further = _picked(m, [damping - least for damping in spec.dampings], second)
        damped = staged(m, mixed.shift_right(least) >> further)
        y = staged(m, narrowed(staged(m, product - y2) + damped, WIDE_BITS))
        m.d.sync += passed.eq(y - y2)
        return staged(m, y), passed


def _signed_digits(number: int) -> int:
    """A number as digits from -8 to 7, each in two's complement."""
    eights = int("8" * DIGITS, 16)
    return number + eights ^ eights


def _picked(m: Module, constants: list[int], index: Value) -> Any:
    """One of some constants, a clock later."""
    picked = Signal(range(max(constants) + 1))
    m.d.sync += picked.eq(Array(constants)[index])
    return picked
