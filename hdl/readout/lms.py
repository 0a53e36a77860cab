"""The readout's least-mean-squares update."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import lookup, region_port, update_port
from bitpond.hdl.base.pipeline import counter, handshake, history, multiply, saturate, staged
from bitpond.hdl.network.reservoir import STATE
from bitpond.model.engines.memory import Region
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.readout.spec import BIAS_FEATURES, RESIDUE_BITS, WEIGHT_BITS


class LmsHardware(wiring.Component):
    """For each error on `i`, adds error times state, shifted, to the next output's weights.

    That takes a clock per node and 12 more, during which `i` is not ready.
    """

    i: Any
    peek: Any
    readout: Any
    update: Any

    def __init__(self, nodes: int, word_bits: int, shift: int, weights: Region) -> None:
        self._nodes, self._shift, self._depth = nodes, shift, weights.rows
        super().__init__(
            {
                "i": In(handshake(signed(word_bits + 1))),
                "peek": Out(lookup(STATE, nodes)),
                "readout": Out(region_port(weights)),
                "update": Out(update_port(weights)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        error, busy, scan = Signal.like(self.i.p), Signal(), Signal()
        index, last = counter(m, self._nodes + len(BIAS_FEATURES), scan)
        passing, ended = history(m, scan, 7), history(m, scan & last, 7)[-1]
        taken = self.i.valid & ~busy
        with m.If(~busy):
            m.d.sync += error.eq(self.i.p)
        m.d.sync += [busy.eq(taken | busy & ~ended), scan.eq(taken | scan & ~last)]
        m.d.comb += [self.i.ready.eq(~busy), self.peek.addr.eq(index)]

        # The bias's high part learns like any weight, and its low part stays.
        constant = staged(m, Mux(last, 0, BIAS_FEATURES[0]))
        feature = staged(m, Mux(staged(m, index >= self._nodes), constant, self.peek.data))
        product = multiply(
            m, "step", staged(m, saturate(error, STATE_BITS)), feature[:STATE_BITS].as_signed()
        )
        old = Cat(self.readout.data.residue, self.readout.data.weight).as_signed()
        total = staged(m, staged(m, old) + staged(m, product.shift_right(self._shift)))
        new = staged(m, saturate(total, WEIGHT_BITS + RESIDUE_BITS))
        m.d.comb += [
            self.readout.addr.eq(counter(m, self._depth, passing[3])[0]),
            self.update.en.eq(passing[7]),
            self.update.addr.eq(counter(m, self._depth, passing[7])[0]),
            Cat(self.update.data.residue, self.update.data.weight).eq(new),
        ]
        return m
