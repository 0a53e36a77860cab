"""Stochastic STDP: the rule's pieces, and a synapse on its own."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.hdl.lfsr import Lfsr
from bitpond.model.stdp.spec import GATE_SEED, RANDOM_BITS, SPIKE_SEED, Stdp, SynapseSpec


def activity_layout(rule: Stdp) -> data.StructLayout:
    """Whether a node spikes in this step, and the trace of its earlier spikes."""
    return data.StructLayout({"spike": 1, "trace": rule.window.bit_length()})


def fired(rule: Stdp, before: Any, spike: Value) -> Any:
    """A node's activity in the step after `before`."""
    trace = Mux(before.spike, rule.window, before.trace - (before.trace != 0))
    return activity_layout(rule)(Cat(spike, trace[: len(before.trace)]))


def random_source(m: Module, seed: int, advance: Value) -> Value:
    """A fresh 16-bit number after each clock with `advance` high."""
    lfsr = Lfsr(RANDOM_BITS, seed, with_zero=False, leap=RANDOM_BITS)
    m.submodules += lfsr
    m.d.comb += lfsr.advance.eq(advance)
    return lfsr.number


def votes(m: Module, rule: Stdp, pre: Any, post: Any, gate: Value) -> tuple[Value, Value]:
    """Whether a synapse is potentiated, and whether depressed, two clocks after its nodes'
    activity.

    `gate` is due one clock after that activity.
    """
    up, down = (Array(chances) for chances in rule.chances().tolist())
    chances = Mux(post.spike, up[pre.trace], 0), Mux(pre.spike, down[post.trace], 0)
    potentiated, depressed = (staged(m, gate < staged(m, chance)) for chance in chances)
    return potentiated, depressed


def nudged(weight: Value, up: Value, down: Value, low: int, high: int) -> Value:
    """A weight after its votes, within bounds."""
    rises, falls = up & ~down & (weight != high), down & ~up & (weight != low)
    return Mux(rises, weight + 1, Mux(falls, weight - 1, weight))[: len(weight)]


class SynapseHardware(wiring.Component):
    """A `Synapse` that takes one step each clock. Its outputs for a step come `LATENCY` later."""

    pre: Signal
    post: Signal
    passed: Signal
    weight: Signal

    LATENCY = 4

    def __init__(self, spec: SynapseSpec) -> None:
        self._spec = spec
        super().__init__(
            {"pre": In(1), "post": In(1), "passed": Out(1), "weight": Out(8, init=spec.weight)}
        )

    def elaborate(self, platform: object) -> Module:
        m, spec = Module(), self._spec
        pre, post = (Signal(activity_layout(spec.rule), name=name) for name in ("before", "after"))
        m.d.sync += [
            pre.eq(fired(spec.rule, pre, self.pre)),
            post.eq(fired(spec.rule, post, self.post)),
        ]
        running, spiked = history(m, Signal(init=1), 3), history(m, self.pre, 3)[-1]
        up, down = votes(m, spec.rule, pre, post, random_source(m, GATE_SEED, running[2]))
        chance = random_source(m, SPIKE_SEED, spiked)[-8:]
        with m.If(running[3]):
            m.d.sync += self.weight.eq(nudged(self.weight, up, down, spec.low, spec.high))
            m.d.sync += self.passed.eq(spiked & (chance < self.weight))
        return m


class Activity(wiring.Component):
    """Draws a spike for each node in turn, and keeps every node's activity in RAM.

    A node spikes with the chance `i.data` / 2**`bits`. While `first`, its past is forgotten. Its
    activity can be read 3 clocks later, on any of `ports` ports with a latency of 1.
    """

    i: Any
    first: Signal
    nodes: list[Signal]
    activities: list[Any]

    def __init__(self, rule: Stdp, nodes: int, bits: int, ports: int) -> None:
        self._rule, self._count, self._bits = rule, nodes, bits
        super().__init__(
            {
                "i": In(flow(bits + 1)),
                "first": In(1),
                "nodes": In(range(nodes)).array(ports),
                "activities": Out(activity_layout(rule)).array(ports),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, layout = Module(), activity_layout(self._rule)
        node, _ = counter(m, self._count, self.i.valid)
        number = random_source(m, SPIKE_SEED, self.i.valid).shift_left(self._bits - RANDOM_BITS)
        before = layout(Mux(staged(m, self.first), 0, self.activities[0]))
        now = staged(m, Value.cast(fired(self._rule, before, staged(m, number < self.i.data))))
        write, address = history(m, self.i.valid, 2)[-1], staged(m, node, 2)
        for port, (wanted, activity) in enumerate(zip(self.nodes, self.activities, strict=True)):
            m.submodules[f"copy{port}"] = memory = ram(layout.size, self._count)
            reader, writer = memory.read_port(), memory.write_port()
            m.d.comb += [writer.en.eq(write), writer.addr.eq(address), writer.data.eq(now)]
            m.d.comb += reader.addr.eq(wanted if port else Mux(self.i.valid, node, wanted))
            m.d.comb += activity.eq(reader.data)
        return m
