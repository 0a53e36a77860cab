"""A time-delay reservoir's input mask."""

from typing import Any

import numpy as np
from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import TAG, lanes_of, later, pair_sums, table
from bitpond.hdl.base.pipeline import counter, handshake, staged
from bitpond.model import DelayLoop
from bitpond.model.engines.loop import WIRED_GROUPS
from bitpond.model.engines.memory import address_bits
from bitpond.model.network.arithmetic import STATE_BITS


def frame_layout(channels: int) -> data.StructLayout:
    """A frame's words, the first lowest, and what ends with it."""
    return data.StructLayout(
        {"words": STATE_BITS * channels, "ends_segment": 1, "ends_sequence": 1}
    )


class Mask(wiring.Component):
    """Turns each frame into its nodes' phases u, `lanes` in a clock, a fixed time after taking it.

    It can take the next frame as it issues the last nodes of this one.
    """

    i: Any
    tag: Any
    phases: list[Signal]

    def __init__(self, loop: DelayLoop, lanes: int) -> None:
        self._loop, self._groups = loop, loop.nodes // lanes
        frames, phases = In(handshake(frame_layout(loop.channels))), Out(loop.width).array(lanes)
        super().__init__({"i": frames, "tag": Out(TAG), "phases": phases})

    def elaborate(self, platform: object) -> Module:
        m, loop, lanes = Module(), self._loop, len(self.phases)
        busy, tag = Signal(), Signal(TAG)
        frame: Any = Signal(self.i.p.shape(), reset_less=True)
        group, last = counter(m, self._groups, busy)
        m.d.comb += self.i.ready.eq(~busy | last)
        with m.If(self.i.ready):
            m.d.sync += [busy.eq(self.i.valid), frame.eq(self.i.p)]
        m.d.comb += tag.eq(Cat(busy, last, frame.ends_segment, frame.ends_sequence))

        words, wired = lanes_of(frame.words, STATE_BITS), self._groups <= WIRED_GROUPS
        if wired:
            terms = [self._wired(words, lane, group) for lane in range(lanes)]
        else:
            following = Signal.like(group)  # the table is read a clock ahead
            m.d.comb += following.eq((group + 1) & (busy & ~last).replicate(len(group)))
            terms = [self._tabled(m, words, lane, following) for lane in range(lanes)]
        tag = later(m, tag, 0 if wired else 1)
        while True:
            terms = [[staged(m, term[: loop.width]) for term in lane] for lane in terms]
            tag = later(m, tag)
            if len(terms[0]) == 1:
                break
            terms = [pair_sums(lane) for lane in terms]
        m.d.comb += [self.tag.eq(tag), Cat(self.phases).eq(Cat(lane[0] for lane in terms))]
        return m

    def _wired(self, words: list[Value], lane: int, group: Value) -> list[Value]:
        """A lane's first sums. The nodes that it serves are few, so each has its own wires."""
        loop = self._loop

        def terms(node: int) -> list[Value]:
            entries = zip(loop.sources[node], loop.shifts[node].tolist(), strict=True)
            shifted = [words[source] >> shift for source, shift in entries]
            signed = [
                ~t if flip else t for t, flip in zip(shifted, loop.negative[node], strict=True)
            ]
            return [
                *(term[: loop.width] for term in signed),
                Const(int(loop.offsets[node]), loop.width),
            ]

        choices = list(map(terms, range(lane, loop.nodes, len(self.phases))))
        if len(choices) == 1:
            return pair_sums(choices[0])
        return pair_sums([Value.cast(Array(term)[group]) for term in zip(*choices, strict=True)])

    def _tabled(self, m: Module, words: list[Value], lane: int, following: Value) -> list[Value]:
        """A lane's terms, a clock later, as a ROM's entry for each node picks them."""
        loop, nodes = self._loop, slice(lane, None, len(self.phases))
        shifts, kinds = np.unique(loop.shifts[nodes], return_inverse=True)
        kinds = kinds.reshape(loop.shifts[nodes].shape)
        fields = {"offset": (loop.width, loop.offsets[nodes])}
        for j in range(loop.sources.shape[1]):
            fields[f"source{j}"] = (address_bits(loop.channels), loop.sources[nodes, j])
            fields[f"shift{j}"] = (address_bits(len(shifts)), kinds[:, j])
            fields[f"negative{j}"] = (1, loop.negative[nodes, j])
        layout = data.StructLayout({name: bits for name, (bits, _) in fields.items()})
        rows = [
            layout.const({name: int(values[n]) for name, (_, values) in fields.items()}).as_bits()
            for n in range(self._groups)
        ]
        entry: Any = data.View(layout, table(m, f"mask{lane}", layout.size, rows, following))
        terms = [staged(m, entry.offset)]
        for j in range(loop.sources.shape[1]):
            word = staged(m, Value.cast(Array(words)[entry[f"source{j}"]]))
            term = Array(word >> shift for shift in shifts.tolist())[staged(m, entry[f"shift{j}"])]
            terms.append(term ^ staged(m, entry[f"negative{j}"]).replicate(loop.width))
        return terms
