"""A readout that keeps up with whole frames: states are summed first, and scored once a segment."""

from typing import Any

import numpy as np
from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import TAG, lanes_of, later, pair_sums, stored, table
from bitpond.hdl.base.pipeline import (
    MULTIPLY_LATENCY,
    counter,
    flow,
    history,
    named,
    staged,
    wide_multiply,
)
from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.model.engines.frame import FrameClassifier
from bitpond.model.stages.spec import POOLED_BITS, STEP_FEATURE

FEW_MULTIPLIERS = 16
"""For more, weights made of logic would load their address too heavily."""


class Scorer(wiring.Component):
    """Takes the loop's beats, and after a sequence gives each class's score, and then the winner.

    A segment's sums move aside when it ends, and are scored while the next is summed. Ends of
    segments must come at least `scoring_clocks` apart.
    """

    tag: Any
    states: list[Signal]
    o: Any

    def __init__(self, engine: FrameClassifier) -> None:
        core, lanes, self._width = engine.core, engine.lanes, engine.loop.width
        self._core, self._groups = core, core.reservoir.nodes // lanes
        self._sum_bits, self._span = self._width + core.step_bits, engine.multipliers
        self._turns = -(-lanes // self._span)
        self.word = data.StructLayout({"data": signed(core.score_bits), "last": 1})
        states = In(signed(self._width)).array(lanes)
        super().__init__({"tag": In(TAG), "states": states, "o": Out(flow(self.word))})

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        scan, final = Signal(), Signal()
        turn, last_turn = counter(m, self._turns, scan)
        group, last_group = counter(m, self._groups, scan & last_turn)
        ends_class = scan & last_turn & last_group
        done = ends_class & counter(m, core.classes, ends_class)[1]

        sums, steps, tag = self._summed(m)
        closing = history(m, self.tag.valid & self.tag.ends_segment, 1)[-1]
        held, held_steps = (
            stored(m, "held", self._groups, Cat(sums), closing, group),
            Signal.like(steps),
        )
        m.d.sync += scan.eq(closing & tag.ends_frame | scan & ~done)
        with m.If(closing):
            m.d.sync += [final.eq(tag.ends_sequence), held_steps.eq(steps)]

        features, which = lanes_of(held, self._sum_bits), staged(m, turn)
        features += [Const(0, signed(1))] * (self._span * self._turns - len(features))
        weights, bias = self._weights(m, scan, ends_class, done & final)
        terms = [
            wide_multiply(
                m, f"weight{n}", self._picked(m, features[n :: self._span], which), weight
            )
            for n, weight in enumerate(weights)
        ]
        bias = wide_multiply(m, "bias", staged(m, held_steps, 2), bias)
        terms, latency = [staged(m, term) for term in terms], MULTIPLY_LATENCY + 3
        while len(terms) > 1:
            terms, latency = [staged(m, term) for term in pair_sums(terms)], latency + 1

        total, opens = (
            Signal(terms[0].shape().width + (self._groups * self._turns).bit_length()),
            Signal(init=1),
        )
        ending = history(m, ends_class, latency + 1)
        with m.If(history(m, scan, latency)[-1]):
            m.d.sync += [
                total.eq(Mux(opens, 0, total).as_signed() + terms[0]),
                opens.eq(ending[-2]),
            ]
        score = total.as_signed().shift_left(POOLED_BITS - self._width)
        scored = Signal(signed(core.score_bits), reset_less=True)
        m.d.sync += scored.eq(score + staged(m, bias, latency - 3))
        self._decide(m, scored, history(m, ending[-1], 1)[-1], staged(m, final, latency + 2))
        return m

    def _picked(self, m: Module, choices: list[Value], which: Value) -> Value:
        picked = Signal(signed(self._sum_bits), name="feature", reset_less=True)
        m.d.sync += picked.eq(Array(choices)[which] if len(choices) > 1 else choices[0])
        return picked

    def _summed(self, m: Module) -> tuple[list[Value], Value, Any]:
        """Each beat's sums so far, the bias's feature so far, and their tag."""
        core, tag, bits = self._core, self.tag, self._sum_bits
        count, steps = Signal(core.step_bits + 1), Signal(signed(POOLED_BITS + core.step_bits))
        full, first = count[-1], count == 0
        with m.If(tag.valid & tag.ends_frame):
            m.d.sync += count.eq(Mux(tag.ends_segment, 0, count + ~full))
            m.d.sync += steps.eq(Mux(first, 0, steps) + Mux(full, 0, STEP_FEATURE))
        states = [staged(m, Mux(full | ~tag.valid, 0, state)) for state in self.states]
        clear = Signal(init=1)  # it reaches every sum, so it comes straight from a register
        m.d.sync += clear.eq(tag.valid & tag.ends_segment)
        wanted, tag = counter(m, self._groups, tag.valid)[0], later(m, tag)
        sums = [Signal(signed(bits), name="sum") for _ in states]
        if self._groups == 1:  # a register can be cleared for nothing, and RAM cannot
            so_far = [staged(m, Mux(clear, 0, total)) for total in sums]
        else:
            row = stored(m, "sums", self._groups, Cat(sums), tag.valid, wanted)
            so_far = lanes_of(named(m, Mux(staged(m, first), 0, row)), bits)
        m.d.comb += [s.eq(old + state) for s, old, state in zip(sums, so_far, states, strict=True)]
        return list(sums), steps, tag

    def _weights(
        self, m: Module, scan: Value, ends_class: Value, rewind: Value
    ) -> tuple[list[Value], Value]:
        """The weights of this turn's sums and the class's bias, 2 clocks later."""
        core, bits = self._core, self._core.weight_bits
        groups = core.weights[..., :-1].reshape(-1, len(self.states))
        turns = np.pad(groups, ((0, 0), (0, self._span * self._turns - len(self.states))))
        rows = [
            sum(weight % (1 << bits) << bits * n for n, weight in enumerate(row))
            for row in turns.reshape(-1, self._span).tolist()
        ]
        address = counter(m, len(rows), scan, clear=rewind)[0]
        style = "block" if self._span > FEW_MULTIPLIERS else "auto"
        row = table(m, "weights", bits * self._span, rows, address, style)
        biases = core.weights[..., -1].ravel().tolist()
        bias = table(
            m, "biases", bits, biases, counter(m, len(biases), ends_class, clear=rewind)[0]
        )
        return lanes_of(staged(m, row), bits), staged(m, bias).as_signed()

    def _decide(self, m: Module, score: Value, valid: Value, final: Value) -> None:
        """Add up the segments' scores. After the last, send them on and name the first best."""
        core = self._core
        if core.segments > 1:
            index, last = counter(m, core.classes, valid)
            total, carried = Signal(signed(core.score_bits), reset_less=True), Signal()
            with m.If(valid & last):
                m.d.sync += carried.eq(~final)
            passing = history(m, valid, 2)
            earlier = stored(m, "scores", core.classes, total, passing[2], index)
            m.d.sync += total.eq(staged(m, score) + Mux(staged(m, carried), earlier, 0))
            score, valid, final = total, passing[2], staged(m, final, 2)
        # Where scores come clocks apart, their long comparison gets a clock of its own.
        lag = int(self._groups > 1)
        sent, early, score = history(m, valid & final, lag)[-1], score, staged(m, score, lag)
        m.submodules.best = best = ArgMaxHardware(core.after[1], score.shape(), slow=bool(lag))
        m.d.comb += [best.i.valid.eq(sent), best.i.data.eq(score), best.early.eq(early)]
        decided = history(m, sent & best.last, 1)[-1]
        m.d.sync += [
            self.o.valid.eq(sent | decided),
            self.o.data.data.eq(Mux(decided, best.winner, score)),
            self.o.data.last.eq(decided),
        ]
