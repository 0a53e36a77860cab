"""Picking the best of some scores."""

from typing import Any

from amaranth import Module, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter, flow, slow_greater
from bitpond.model.stages.spec import ArgMax


class ArgMaxHardware(wiring.Component):
    """Takes a row of scores on `i`. A clock after each, `winner` and `best` are the first best.

    `index` numbers the score that is due, and `leads` says that it is the best so far. If `slow`,
    each score comes on `early` a clock ahead, so that its comparison has a clock of its own.
    """

    i: Any
    early: Signal
    index: Signal
    last: Signal
    leads: Signal
    winner: Signal
    best: Signal

    def __init__(self, spec: ArgMax, score: Shape, *, slow: bool = False) -> None:
        self._scores, self._slow = spec.scores, slow
        super().__init__(
            {"i": In(flow(score)), "early": In(score), "best": Out(score)}
            | dict.fromkeys(["index", "winner"], Out(range(spec.scores)))
            | dict.fromkeys(["last", "leads"], Out(1))
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        index, last = counter(m, self._scores, self.i.valid)
        better = slow_greater(m, self.early, self.best) if self._slow else self.i.data > self.best
        m.d.comb += [self.index.eq(index), self.last.eq(last)]
        m.d.comb += self.leads.eq(self.i.valid & (better | (index == 0)))
        with m.If(self.leads):
            m.d.sync += [self.best.eq(self.i.data), self.winner.eq(index)]
        return m
