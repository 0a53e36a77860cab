"""The time-delay reservoir: mask, non-linear node, filter, delay line and asynchronous readout."""

from itertools import pairwise
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import TAG, gathered, lanes_of, later, latest, pair_sums, with_past
from bitpond.hdl.base.memory import lookup, ram
from bitpond.hdl.base.pipeline import counter, flow, handshake, named, narrowed, staged
from bitpond.hdl.network.reservoir import INPUT, STATE
from bitpond.model import DelayLoop
from bitpond.model.delay.spec import BLEND_BITS, LAG_FRACTION
from bitpond.model.network.arithmetic import STATE_BITS

from .mask import Mask, frame_layout

MOST_UNDER_WAY = 64


class LoopHardware(wiring.Component):
    """Takes frames, and gives `lanes` of their `states` in each beat, which cannot be stalled.

    A node's output must be back at its input one delay later. Where that is only a few clocks, the
    loop has fewer registers, and so a slower clock. `peek` reads the latest states while `idle`.
    """

    i: Any
    tag: Any
    states: list[Signal]
    peek: Any
    idle: Signal

    def __init__(self, loop: DelayLoop, lanes: int) -> None:
        self._loop, self._groups = loop, loop.nodes // lanes
        self._digits = [
            (age, place, tap < 0)
            for age, tap in enumerate(loop.taps.tolist())
            for place in range(tap.bit_length())
            if abs(tap) >> place & 1
        ]
        self._levels = [f"sum{n}" for n in range((len(self._digits) - 1).bit_length())]
        by_need = ["table", "difference", "line", "phase", *self._levels]
        self._registered = by_need[: loop.delay_frames * self._groups - 1]
        super().__init__(
            {
                "i": In(handshake(frame_layout(loop.channels))),
                "tag": Out(TAG),
                "states": Out(signed(loop.width)).array(lanes),
                "peek": In(lookup(STATE, loop.nodes)),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, loop = Module(), self._loop
        m.submodules.mask = mask = Mask(loop, len(self.states))
        wiring.connect(m, wiring.flipped(self.i), mask.i)
        states, tag = self._round_the_loop(m, list(mask.phases), mask.tag)
        states, tag = [staged(m, Mux(tag.valid, s, 0)) for s in states], later(m, tag)
        if loop.slip:
            states, tag = self._lagged(m, states, tag)
        state = latest(m, states, tag.valid, loop.nodes, self.peek.addr)
        m.d.comb += [self.tag.eq(tag), Cat(self.states).eq(Cat(states))]
        m.d.comb += self.peek.data.eq(state.shift_left(STATE_BITS - loop.width))

        under_way = Signal(range(MOST_UNDER_WAY))
        m.d.sync += under_way.eq(
            under_way + (self.i.valid & self.i.ready) - (tag.valid & tag.ends_frame)
        )
        m.d.comb += self.idle.eq(under_way == 0)
        return m

    def _round_the_loop(self, m: Module, u: list[Value], tag: Any) -> tuple[list[Value], Any]:
        loop, width, lanes = self._loop, self._loop.width, len(u)

        def cut(stage: str, *groups: list[Value]) -> list[list[Value]]:
            nonlocal tag
            keep = staged if stage in self._registered else named
            tag = later(m, tag, stage in self._registered)
            return [[keep(m, value) for value in values] for values in groups]

        def read(memory: Any, stage: str, address: Value) -> Value:
            port = memory.read_port(domain="sync" if stage in self._registered else "comb")
            m.d.comb += port.addr.eq(address)
            return Value.cast(port.data)

        # The line keeps only the bits that are fed back, and is taken as empty for one delay.
        depth, bits = loop.delay_frames * self._groups, max(width - loop.fraction, 1)
        m.submodules.line = line = ram(bits * lanes, depth)
        restart, filled = tag.valid & tag.ends_frame & tag.ends_sequence, Signal()
        _, fills = counter(m, depth, tag.valid, clear=restart)
        m.d.sync += filled.eq((filled | tag.valid & fills) & ~restart)
        delayed = lanes_of(read(line, "line", counter(m, depth, tag.valid)[0]), bits)
        u, (live,) = cut("line", u, [filled])
        (phi,) = cut(
            "phase", [(a + Mux(live, x, 0))[:width] for a, x in zip(u, delayed, strict=True)]
        )

        if loop.difference:
            before = with_past(m, phi, loop.difference, tag)
            phi = [(now - then)[:width] for now, then in zip(phi, before, strict=False)]
        (phi,), responses = cut("difference", phi), []
        for lane, phase in enumerate(phi):
            m.submodules[f"table{lane}"] = knots = ram(
                signed(width), 1 << width, loop.table.tolist()
            )
            responses.append(read(knots, "table", phase))
        cut("table")

        # The taps are constants, so each of their binary digits is a term in a tree of adders.
        f, terms = with_past(m, responses, len(loop.taps) - 1, tag), []
        for newest in range(len(loop.taps) - 1, len(f)):
            signs = (
                (-f[newest - a] if minus else f[newest - a], p) for a, p, minus in self._digits
            )
            terms.append([value.shift_left(place) for value, place in signs])
        for level in self._levels:
            terms = cut(level, *map(pair_sums, terms))
        s = [
            narrowed(Cat(t, t[-1].replicate(STATE_BITS))[loop.tap_bits :], width) for (t,) in terms
        ]
        writer = line.write_port()
        m.d.comb += [writer.addr.eq(counter(m, depth, tag.valid)[0]), writer.en.eq(tag.valid)]
        m.d.comb += writer.data.eq(Cat(value[-bits:] for value in s))
        return s, tag

    def _lagged(self, m: Module, states: list[Value], tag: Any) -> tuple[list[Value], Any]:
        """The states as a readout sees them whose clock slips against the mask's."""
        loop, lanes, farthest = self._loop, len(states), self._loop.reach << LAG_FRACTION
        start, end = (farthest, 0) if loop.slip < 0 else (0, farthest)
        lag = Signal(range(farthest + 1), init=start)
        arrived = lag <= -loop.slip if loop.slip < 0 else lag >= farthest - loop.slip
        with m.If(tag.valid & tag.ends_frame):
            m.d.sync += lag.eq(Mux(tag.ends_sequence, start, Mux(arrived, end, lag + loop.slip)))
        known, whole = with_past(m, states, loop.reach + 1, tag), lag[LAG_FRACTION:]
        seen = [  # from one before the first lane's node
            staged(m, Value.cast(Array(known[n : n + loop.reach + 1][::-1])[whole]))
            for n in range(lanes + 1)
        ]
        part = staged(m, lag[LAG_FRACTION - BLEND_BITS : LAG_FRACTION], 2)
        blended = []
        for far, near in pairwise(seen):
            gap = staged(m, far - near)
            digits = (
                Mux(part[n], gap, Const(0, signed(1))).shift_left(n) for n in range(BLEND_BITS)
            )
            step = staged(m, sum(digits, Const(0, signed(1))))
            blended.append(
                staged(m, narrowed(staged(m, near, 2) + (step >> BLEND_BITS), loop.width))
            )
        return blended, later(m, tag, 4)


class SerialLoop(wiring.Component):
    """A loop of one physical node, with the ports of `ReservoirHardware`."""

    i: Any
    o: Any
    peek: Any
    idle: Signal

    def __init__(self, loop: DelayLoop) -> None:
        self._loop, self.regions = loop, dict[str, Any]()
        ports = {"i": In(handshake(INPUT)), "o": Out(flow(STATE)), "idle": Out(1)}
        super().__init__(ports | {"peek": In(lookup(STATE, loop.nodes))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.loop = loop = LoopHardware(self._loop, 1)
        frames, ends = gathered(m, self.i, self.i.p.data, self._loop.channels), Signal()
        with m.If(self.i.ready):
            m.d.sync += ends.eq(self.i.p.ends_sequence)
        wiring.connect(m, wiring.flipped(self.peek), loop.peek)
        m.d.comb += [
            loop.i.valid.eq(frames.valid),
            loop.i.p.words.eq(frames.p),
            loop.i.p.ends_sequence.eq(ends),
            frames.ready.eq(loop.i.ready),
            self.o.valid.eq(loop.tag.valid),
            self.o.data.eq(loop.states[0].shift_left(STATE_BITS - self._loop.width)),
            self.idle.eq(staged(m, loop.idle & ~frames.valid) & ~frames.valid),
        ]
        return m
