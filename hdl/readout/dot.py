"""The readout's arithmetic: dot products with weights from RAM, and their scaling to words."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import region_port
from bitpond.hdl.base.pipeline import (
    DSP_BITS,
    LONGEST_CARRY,
    MULTIPLY_LATENCY,
    counter,
    flow,
    handshake,
    history,
    saturate,
    staged,
    sum_shape,
    wide_multiply,
)
from bitpond.model.engines.memory import Region
from bitpond.model.readout.spec import SHIFT_BITS


class Dot(wiring.Component):
    """Multiplies features, up to one per clock, by the next weights in a region, and sums them.

    After every `length` features the sum is offered on `o`, 5 to 7 clocks later. No feature may
    come until it is taken. `rewind` goes to weight number `start`. Features have at most 31 bits.
    """

    i: Any
    o: Any
    rewind: Signal
    start: Signal
    readout: Any

    def __init__(self, feature: Shape, length: int, weights: Region) -> None:
        self._length, self._depth = length, weights.rows
        total = sum_shape(signed(feature.width + weights.widths["weight"]), length)
        self._split = feature.width > DSP_BITS and total.width > LONGEST_CARRY
        super().__init__(
            {
                "i": In(flow(feature)),
                "o": Out(handshake(total)),
                "rewind": In(1),
                "start": In(range(weights.rows)),
                "readout": Out(region_port(weights)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        address, _ = counter(m, self._depth, self.i.valid, clear=self.rewind)
        with m.If(self.rewind):
            m.d.sync += address.eq(self.start)
        _, last = counter(m, self._length, self.i.valid)
        m.d.comb += self.readout.addr.eq(address)
        feature, weight = staged(m, self.i.data), self.readout.data.weight.as_signed()
        product = wide_multiply(m, "weight", feature, weight)
        # This register keeps the long route from the DSP block apart from the long carry chain.
        product, latency = staged(m, product), MULTIPLY_LATENCY + 2
        adding, total = history(m, self.i.valid, latency)[-1], self.o.p
        if self._split:
            half, carry = len(total) // 2, Signal()
            upper = staged(m, product[half:].as_signed())
            m.d.sync += carry.eq(0)
            with m.If(history(m, adding, 1)[-1]):
                m.d.sync += total[half:].eq(total[half:] + upper + carry)
            with m.If(adding):
                m.d.sync += Cat(total[:half], carry).eq(total[:half] + product[:half])
            latency += 1
        else:
            with m.If(adding):
                m.d.sync += total.eq(total + product)
        with m.If(history(m, self.i.valid & last, latency)[-1]):
            m.d.sync += self.o.valid.eq(1)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [self.o.valid.eq(0), self.o.p.eq(0)]
        return m


class Rescale(wiring.Component):
    """word = saturate((sum >> shift) + offset), at one clock per bit of shift and 3 more.

    `shift` is read with the sum, and `offset` must hold until the word is offered.
    """

    i: Any
    o: Any
    shift: Signal
    offset: Signal

    def __init__(self, total: Shape, word_bits: int, *, with_offset: bool) -> None:
        self._with_offset = with_offset
        super().__init__(
            {
                "i": In(handshake(total)),
                "o": Out(handshake(signed(word_bits))),
                "shift": In(SHIFT_BITS),
                "offset": In(signed(word_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        value, left = Signal(self.i.p.shape()), Signal(SHIFT_BITS)
        result = staged(m, value + staged(m, self.offset)) if self._with_offset else value
        with m.FSM() as fsm:
            with m.State("load"), m.If(self.i.valid):
                m.next = "shift"
            with m.State("shift"), m.If(left == 0):
                m.next = "saturate"
            with m.State("saturate"):
                m.d.sync += self.o.p.eq(saturate(result, len(self.o.p)))
                m.next = "offer"
            with m.State("offer"), m.If(self.o.ready):
                m.next = "load"
        load = fsm.ongoing("load")
        with m.If(load | (left != 0)):
            m.d.sync += value.eq(Mux(load, self.i.p, value >> 1))
            m.d.sync += left.eq(Mux(load, self.shift, left - 1))
        m.d.comb += [self.i.ready.eq(load), self.o.valid.eq(fsm.ongoing("offer"))]
        return m
