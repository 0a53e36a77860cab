"""Finding words among frames that are kept in a RAM with one port."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import lookup, ram
from bitpond.hdl.base.pipeline import counter, handshake, history, staged
from bitpond.hdl.core import MARKS
from bitpond.model.engines.footprint import LARGE_BITS
from bitpond.model.engines.memory import address_bits
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.sound.spec import GAIN_BITS, LEVEL_BITS, WordFinder

SIGN = 1 << LEVEL_BITS - 1


class WordFinderHardware(wiring.Component):
    """Takes a frame on `i`, and then reads the kept ones twice: to measure, and to find the ends.

    Each frame gets a `verdict`. If that has `found` a word, its rows follow on `o`, marked as a
    sequence of so many segments. While it is `idle`, `peek` reads the latest frame, in 2 clocks.
    """

    i: Any
    o: Any
    verdict: Any
    peek: Any
    idle: Signal

    def __init__(self, spec: WordFinder, bands: int, segments: int) -> None:
        self._spec, self._bands, self._segments = spec, bands, segments
        level, word = (
            handshake(data.StructLayout({"data": signed(bits), "marks": MARKS}))
            for bits in (LEVEL_BITS, STATE_BITS)
        )
        ages = dict.fromkeys(["first", "last"], range(spec.window))
        super().__init__(
            {"i": In(level), "o": Out(word), "idle": Out(1)}
            | {"verdict": Out(handshake(data.StructLayout({"found": 1, **ages})))}
            | {"peek": In(lookup(signed(LEVEL_BITS), bands))}
        )

    def elaborate(self, platform: object) -> Module:
        m, spec, bands, i, o = Module(), self._spec, self._bands, self.i, self.o
        verdict, taken, sweeping = self.verdict.p, i.valid & i.ready, Signal()
        band, last_band = counter(m, bands, taken | sweeping | o.valid & o.ready)
        newest, age = Signal(range(spec.window)), Signal(range(spec.window))
        level = self._buffer(m, (newest - age)[: len(age)], band, taken)

        # Levels are unsigned here. A sweep leaves a frame's sum of them, and the greatest.
        loudness, top = Signal(range(bands << LEVEL_BITS)), Signal(LEVEL_BITS)
        read, swept = history(m, sweeping, 3), history(m, sweeping & last_band, 4)[-1]
        with m.If(read[3]):
            m.d.sync += [loudness.eq(loudness + level), top.eq(Mux(level > top, level, top))]
        with m.Elif(read[2]):
            m.d.sync += [loudness.eq(0), top.eq(0)]

        floor, peak, gain = Signal.like(loudness), Signal.like(loudness), Signal.like(top)
        height, margin = staged(m, peak - floor), spec.margin * bands
        raised = staged(m, floor + staged(m, Mux(height >> 2 > margin, height >> 2, margin)))
        lowered = staged(m, peak - spec.depth * bands)
        clear = staged(m, height >= spec.contrast * bands)
        loud = staged(m, loudness >= raised) & staged(m, loudness >= lowered)
        softer, louder = staged(m, loudness < floor), staged(m, loudness > peak)
        oldest, any_kept, ends = Signal.like(age), Signal(), Signal()
        recent, at_oldest = staged(m, age < spec.pause), staged(m, age == oldest)
        paused = staged(m, staged(m, age - verdict.first) >= spec.pause)
        span, share = staged(m, verdict.first - verdict.last), Signal(signed(len(age) + 2))
        finding, at_last, higher = Signal(), staged(m, age == verdict.last), staged(m, top > gain)

        below = staged(m, gain - level)
        clipped = Mux(below < 0, 0, Mux(below >> GAIN_BITS != 0, -1, below))[:GAIN_BITS]
        word = staged(m, ~clipped ^ 1 << GAIN_BITS - 1)
        # `share` counts up by the number of segments, and passes 0 where one of them ends.
        cut = staged(m, share >= 0)
        m.d.comb += o.p.data.eq(word << STATE_BITS - GAIN_BITS)
        m.d.comb += [o.p.marks.end_sequence.eq(at_last), o.p.marks.end_segment.eq(cut & ~at_last)]
        fetch = Signal()
        fetched, settled = history(m, fetch, 4)[-1], Signal()

        with m.FSM() as fsm:
            with m.State("wait"), m.If(i.valid):
                m.d.sync += [newest.eq(newest + 1), any_kept.eq(1), peak.eq(0), floor.eq(-1)]
                m.d.sync += oldest.eq(Mux(any_kept, oldest + ~oldest.all(), 0))
                m.d.sync += [verdict.eq(0), finding.eq(0), gain.eq(0)]
                m.next = "take"
            with m.State("take"), m.If(taken & last_band):
                m.d.sync += ends.eq(i.p.marks.end_sequence)
                m.next = "sweep"
            with m.State("sweep"), m.If(last_band):
                m.next = "sum"
            with m.State("sum"), m.If(swept):
                m.next = "measure"
                with m.If(finding):
                    m.next = "find"
            with m.State("measure"):
                m.d.sync += age.eq(Mux(at_oldest, 0, age + 1))
                with m.If(louder):
                    m.d.sync += peak.eq(loudness)
                with m.If(softer & recent):
                    m.d.sync += floor.eq(loudness)
                m.d.sync += finding.eq(at_oldest)
                m.next = "sweep"
            with m.State("find"):
                m.d.sync += age.eq(age + 1)
                m.next = "sweep"
                with m.If(~clear | loud & recent):
                    m.next = "answer"
                with m.Else():
                    with m.If(loud):
                        m.d.sync += [verdict.first.eq(age), verdict.found.eq(1)]
                    with m.If(loud & higher):
                        m.d.sync += gain.eq(top)
                    with m.If(loud & ~verdict.found):
                        m.d.sync += verdict.last.eq(age)
                    with m.If(at_oldest | verdict.found & paused & ~loud):
                        m.next = "forget"
            with m.State("forget"):
                m.d.sync += [any_kept.eq(0), age.eq(verdict.first), settled.eq(~settled)]
                m.d.sync += share.eq(self._segments - 1 - span)
                with m.If(settled):
                    m.next = "answer"
                    with m.If(span < spec.shortest - 1):
                        m.d.sync += verdict.eq(0)
            with m.State("answer"), m.If(self.verdict.ready):
                m.next = "rest"
                with m.If(verdict.found):
                    m.next = "fetch"
            with m.State("fetch"):
                m.next = "level"
            with m.State("level"), m.If(fetched):
                m.next = "offer"
            with m.State("offer"), m.If(o.ready):
                m.next = "fetch"
                with m.If(last_band):
                    m.d.sync += age.eq(age - 1)
                    m.d.sync += share.eq(share + self._segments + Mux(cut, ~span, 0))
                    with m.If(at_last):
                        m.next = "rest"
            with m.State("rest"):
                m.d.sync += [age.eq(0), any_kept.eq(any_kept & ~ends)]
                m.next = "wait"
        flags = {"wait": self.idle, "take": i.ready, "sweep": sweeping, "fetch": fetch}
        flags |= {"answer": self.verdict.valid, "offer": o.valid}
        m.d.comb += [flag.eq(fsm.ongoing(name)) for name, flag in flags.items()]
        return m

    def _buffer(self, m: Module, frame: Value, band: Value, write: Value) -> Value:
        """The level at a place, 3 clocks later."""
        bits = address_bits(self._bands)
        depth = self._spec.window << bits
        size = "large" if LEVEL_BITS * depth > LARGE_BITS else "small"
        m.submodules[f"frames_{size}_scratch"] = memory = ram(LEVEL_BITS, depth)
        reader, writer, writing = memory.read_port(), memory.write_port(), staged(m, write)
        address = staged(m, Cat(Mux(self.idle, self.peek.addr, band)[:bits], frame))
        m.d.comb += [reader.addr.eq(address), reader.en.eq(~writing)]
        m.d.comb += [writer.addr.eq(address), writer.en.eq(writing)]
        m.d.comb += [writer.data.eq(staged(m, self.i.p.data)), self.peek.data.eq(reader.data)]
        return staged(m, reader.data ^ SIGN)
