"""Stochastic STDP: the rule's pieces, a synapse on its own, and a reservoir's plastic synapses."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.model import Reservoir
from bitpond.model.arithmetic import STATE_BITS
from bitpond.model.memory import Region
from bitpond.model.stdp import GATE_SEED, RANDOM_BITS, SPIKE_SEED, Stdp, Synapse

from .lfsr import Lfsr
from .memory import ram, region_port, update_port
from .pipeline import counter, flow, history, staged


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

    def __init__(self, spec: Synapse) -> None:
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


class Plasticity(wiring.Component):
    """Watches a reservoir's states, and then moves the border between each neuron's last two slots.

    It is `busy` from a step's first state until a clock per neuron, and 10 more, after its last.
    """

    i: Any
    first: Signal
    frozen: Signal
    busy: Signal
    adapting: Signal
    sources: Any
    weights: Any
    update: Any

    def __init__(self, rule: Stdp, spec: Reservoir, regions: dict[str, Region]) -> None:
        self._rule, self._spec = rule, spec
        super().__init__(
            {"i": In(flow(signed(STATE_BITS))), "first": In(1), "frozen": In(1)}
            | {"busy": Out(1), "adapting": Out(1), "update": Out(update_port(regions["weights"]))}
            | {name: Out(region_port(regions[name])) for name in ("sources", "weights")}
        )

    def elaborate(self, platform: object) -> Module:
        m, spec = Module(), self._spec
        m.submodules.activity = activity = Activity(self._rule, spec.nodes, STATE_BITS, 3)
        m.d.comb += [activity.i.valid.eq(self.i.valid), activity.first.eq(self.first)]
        m.d.comb += activity.i.data.eq(Cat(self.i.data[:-1], ~self.i.data[-1]))

        scan = Signal()
        neuron, last_neuron = counter(m, spec.neurons, scan)
        stepped = history(m, self.i.valid & counter(m, spec.nodes, self.i.valid)[1], 1)[-1]
        m.d.sync += scan.eq(stepped | scan & ~last_neuron)
        passing, ended = history(m, scan, 6), history(m, scan & last_neuron, 6)[-1]
        m.d.sync += self.busy.eq(self.i.valid | self.busy & ~ended)
        m.d.sync += self.adapting.eq(stepped | self.adapting & ~ended)

        pair, wiring_row = (spec.fan_in - 2, spec.fan_in - 1), self.sources.data
        m.d.comb += [
            self.sources.addr.eq(neuron),
            activity.nodes[0].eq(staged(m, neuron + spec.channels)),
        ]
        m.d.comb += [activity.nodes[1 + n].eq(wiring_row[f"node{k}"]) for n, k in enumerate(pair)]
        recurrent = staged(m, Cat(wiring_row[f"lag{k}"] for k in pair).all(), 4)
        post, gate = activity.activities[0], random_source(m, GATE_SEED, passing[3])
        (up, down), (rival_up, rival_down) = (
            votes(m, self._rule, pre, post, gate) for pre in activity.activities[1:]
        )
        ahead, behind = up + rival_down, down + rival_up
        grows, shrinks = staged(m, ahead > behind), staged(m, ahead < behind)

        m.d.comb += self.weights.addr.eq(counter(m, spec.neurons, passing[3])[0])
        row, border = self.weights.data, f"end{pair[0]}"
        start = row[f"end{pair[0] - 1}"] if pair[0] else 0
        can_grow = staged(m, row[border] < spec.arithmetic.weight_unit - 1)
        can_shrink = staged(m, (row[border] != start) & (row[border] != start + 1))
        held = row.shape()(staged(m, Value.cast(row)))
        step = Mux(grows & can_grow, 1, Mux(shrinks & can_shrink, -1, 0))
        m.d.sync += [self.update.data.eq(held), self.update.data[border].eq(held[border] + step)]
        m.d.sync += self.update.en.eq(passing[5] & recurrent & ~self.frozen)
        m.d.comb += self.update.addr.eq(counter(m, spec.neurons, passing[6])[0])
        return m
