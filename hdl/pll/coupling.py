"""All-to-all coupling of the rank of the pattern count, with no n x n matrix."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import pair_sums
from bitpond.hdl.base.memory import region_port
from bitpond.hdl.base.pipeline import (
    MULTIPLY_LATENCY,
    counter,
    flow,
    history,
    multiply,
    narrowed,
    saturate,
    staged,
    sum_shape,
)
from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.model.engines.memory import Region
from bitpond.model.pll.memory import PllMemoryCore, overlap_shift
from bitpond.model.pll.spec import TABLE_BITS
from bitpond.model.stages.spec import ArgMax

from .bank import PHASOR, WORD


class Coupling(wiring.Component):
    """Gathers every loop's output from `speaker`, and then tells each `listener` what it hears.

    `ready` strobes once the last speaker is accounted for. From then on, `i` and `q` follow each
    listener after `latency` clocks. Each loop must have listened `lag` clocks before it speaks, or
    else no loop. If cosines of +-1 were spoken, `nearest` is the first pattern whose overlap with
    them is largest in size, `agreement` is that size, and `inverted` its sign.
    """

    speaker: Any
    listener: Any
    i: Signal
    q: Signal
    ready: Signal
    nearest: Signal
    agreement: Signal
    inverted: Signal
    patterns: Any
    couplings: Any

    def __init__(self, core: PllMemoryCore, regions: dict[str, Region], lag: int) -> None:
        self._core, count = core, len(core.patterns)
        self._overlap = sum_shape(signed(TABLE_BITS), core.pixels)
        self._lag = lag
        super().__init__(
            {"speaker": In(flow(PHASOR)), "listener": In(flow(PHASOR)), "ready": Out(1)}
            | {"i": Out(WORD), "q": Out(WORD), "nearest": Out(range(count)), "inverted": Out(1)}
            | {"agreement": Out(range(core.pixels + 1))}
            | {name: Out(region_port(region)) for name, region in regions.items()}
        )

    @staticmethod
    def latency(core: PllMemoryCore) -> int:
        """The clocks from a listener to what it hears."""
        return (len(core.patterns) - 1).bit_length() + 4

    def elaborate(self, platform: object) -> Module:
        m, core, speaker, listener = Module(), self._core, self.speaker, self.listener
        # The patterns have one read port, so while loops listen, their bits are passed along.
        listened = history(m, listener.valid, self._lag + 1)
        reading = listener.valid | speaker.valid & ~listened[self._lag]
        m.d.comb += self.patterns.addr.eq(counter(m, core.pixels, reading)[0])
        whites = Value.cast(self.patterns.data)
        spoken = staged(m, Mux(listened[-1], staged(m, whites, self._lag), whites))

        count, scan = len(core.patterns), Signal()
        column, last_column = counter(m, count, scan)
        finishing = scan & last_column & counter(m, count, scan & last_column)[1]
        gathered = history(m, speaker.valid & counter(m, core.pixels, speaker.valid)[1], 3)[-1]
        m.d.sync += scan.eq(gathered | scan & ~finishing)
        m.d.comb += self.couplings.addr.eq(counter(m, count**2, scan)[0])
        weight, adding = (
            staged(m, self.couplings.data.weight.as_signed()),
            history(m, speaker.valid, 3)[-1],
        )
        summing, ending = history(m, scan, 5), history(m, scan & last_column, 7)
        m.d.comb += self.ready.eq(history(m, finishing, 8)[-1])

        for name, heard in [("cosine", self.i), ("sine", self.q)]:
            overlaps = [Signal(self._overlap, name=f"{name}_overlap") for _ in range(count)]
            output = staged(m, speaker.data[name], 2)
            for p, overlap in enumerate(overlaps):
                term = staged(m, _signed(output, spoken[p]))
                with m.If(adding | self.ready):
                    m.d.sync += overlap.eq(Mux(self.ready, 0, overlap + term))
            picked = staged(m, Value.cast(Array(overlaps)[column]), 2)
            if name == "cosine":
                self._find_nearest(m, picked, summing[4])
            narrow = picked.shift_right(overlap_shift(core.pixels))
            product = staged(m, multiply(m, name, narrow, weight))
            total = Signal(sum_shape(product.shape(), count))
            opening = staged(m, column == 0, 5)
            with m.If(summing[-1]):
                m.d.sync += total.eq(Mux(opening, 0, total) + product)
            strength = staged(m, saturate(total.shift_right(core.shift), WORD.width))
            strengths = [Signal(WORD, name=f"{name}_strength", init=1) for _ in range(count)]
            with m.If(ending[-1]):
                m.d.sync += [
                    s.eq(new | 1)
                    for s, new in zip(strengths, [*strengths[1:], strength], strict=True)
                ]

            terms = [
                staged(m, _signed(strength, whites[p])) for p, strength in enumerate(strengths)
            ]
            while len(terms) > 1:
                terms = [staged(m, term) for term in pair_sums(terms)]
            pull: Any = 0
            if name == "sine" and core.harmonic:
                pull = multiply(m, "harmonic", listener.data.sine, Const(core.harmonic))
                pull = staged(
                    m, pull.shift_right(TABLE_BITS - 1), self.latency(core) - 2 - MULTIPLY_LATENCY
                )
            m.d.sync += heard.eq(saturate(staged(m, terms[0] - pull), WORD.width))
        return m

    def _find_nearest(self, m: Module, overlap: Value, valid: Value) -> None:
        overlap = narrowed(overlap, len(self.agreement) + 1)
        size, negative = staged(m, staged(m, abs(overlap))), staged(m, overlap < 0, 2)
        m.submodules.best = best = ArgMaxHardware(ArgMax(len(self._core.patterns)), size.shape())
        m.d.comb += [best.i.valid.eq(valid), best.i.data.eq(size)]
        m.d.comb += [self.nearest.eq(best.winner), self.agreement.eq(best.best)]
        with m.If(best.leads):
            m.d.sync += self.inverted.eq(negative)


def _signed(odd: Value, positive: Value) -> Value:
    """An odd number or its negative, which differs from it in all bits but the lowest."""
    return Cat(1, odd[1:] ^ (~positive).replicate(len(odd) - 1)).as_signed()
