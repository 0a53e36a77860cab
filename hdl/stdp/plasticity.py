"""A reservoir's plastic synapses."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import region_port, update_port
from bitpond.hdl.base.pipeline import counter, flow, history, staged
from bitpond.model import Reservoir
from bitpond.model.engines.memory import Region
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stdp.spec import GATE_SEED, Stdp

from .synapse import Activity, random_source, votes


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
