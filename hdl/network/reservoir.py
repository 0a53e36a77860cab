"""The reservoir: states and wiring in RAM, and one pipeline that every neuron passes through."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import lookup, ram, region_port, row_layout
from bitpond.hdl.base.pipeline import counter, flow, handshake, history, staged
from bitpond.model import Reservoir
from bitpond.model.engines.network import network_regions
from bitpond.model.network.arithmetic import STATE_BITS

from .activation import Activation, Leak
from .arithmetic import mean_datapath

STATE = signed(STATE_BITS)
INPUT = data.StructLayout({"data": STATE, "ends_sequence": 1})


class ReservoirHardware(wiring.Component):
    """Takes one word for each input channel, then updates the neurons in order.

    Every node's new state leaves on `o`, which cannot be stalled. While `idle`, `peek` reads the
    latest states. A row whose last word `ends_sequence` has the states cleared before the next row.
    A step takes `channels + neurons * period` clocks, and about 20 for the pipeline to drain.
    """

    i: Any
    o: Any
    peek: Any
    idle: Signal
    sources: Any
    weights: Any
    drive: Any
    leak: Any
    knots: Any

    def __init__(self, spec: Reservoir, lanes: int = 1) -> None:
        self._spec, self.regions = spec, network_regions(spec)
        weights = row_layout(self.regions["weights"])
        self._mean = mean_datapath(spec.arithmetic, spec.fan_in, weights, lanes)
        super().__init__(
            {
                "i": In(handshake(INPUT)),
                "o": Out(flow(STATE)),
                "peek": In(lookup(STATE, spec.nodes)),
                "idle": Out(1),
                **{name: Out(region_port(region)) for name, region in self.regions.items()},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec = self._spec

        # Each step writes every node into one bank of the state RAM, and then the banks swap.
        write, written, bank = Signal(), Signal(STATE), Signal()
        node, last_node = counter(m, spec.nodes, write)
        step_done = write & last_node
        with m.If(step_done):
            m.d.sync += bank.eq(~bank)

        def state_port(name: str, bits: int, wanted: Value, lag: Value | int) -> Value:
            """A copy of the states' top bits, since a block RAM has only one read port."""
            m.submodules[name] = memory = ram(bits, 2 * spec.nodes)
            reader, writer = memory.read_port(), memory.write_port()
            m.d.comb += [
                writer.en.eq(write),
                writer.addr.eq(Cat(bank, node)),
                writer.data.eq(written[-bits:]),
                reader.addr.eq(Cat(bank ^ lag, wanted)),
            ]
            return Value.cast(reader.data).as_signed()

        issue = Signal()
        phase, last_phase = counter(m, self._mean.period, issue)
        neuron, last_neuron = counter(m, spec.neurons, issue & last_phase)
        m.d.comb += [self.sources.addr.eq(neuron), self.weights.addr.eq(neuron)]

        m.submodules.mean = mean = self._mean
        m.d.comb += [mean.weights.eq(self.weights.data), mean.first.eq(staged(m, phase == 0))]
        m.d.sync += [mean.active.eq(issue), mean.restart.eq(0)]
        for k, operand in enumerate(mean.operands):
            source, lag = self.sources.data[f"node{k}"], self.sources.data[f"lag{k}"]
            m.d.comb += operand.eq(state_port(f"operands{k}", len(operand), source, lag))

        # When a neuron's mean, response and state appear, in clocks from its last phase.
        at_mean = 2 + mean.latency
        at_response = at_mean + Activation.LATENCY
        at_state = at_response + Leak.LATENCY
        passing = history(m, issue & last_phase, at_state)

        m.submodules.activation = activation = Activation(
            len(mean.mean), self.regions["drive"], self.regions["knots"]
        )
        wiring.connect(m, activation.knots, wiring.flipped(self.knots))
        m.d.comb += [
            self.drive.addr.eq(counter(m, spec.neurons, passing[at_mean - 1])[0]),
            activation.mean.eq(mean.mean),
            activation.drive.eq(self.drive.data),
        ]

        bits = spec.arithmetic.state_bits
        holder = Mux(self.idle, self.peek.addr, self.leak.data.node)
        held = state_port("held", bits, holder, 1).shift_left(STATE_BITS - bits)
        old = staged(m, held)
        is_delay = staged(m, self.drive.data.is_delay, Activation.LATENCY)
        m.submodules.leak = leak = Leak()
        m.d.comb += [
            self.peek.data.eq(held),
            self.leak.addr.eq(counter(m, spec.neurons, passing[at_response - 3])[0]),
            leak.old.eq(old),
            leak.new.eq(Mux(is_delay, old, activation.response)),
            leak.keep.eq(staged(m, self.leak.data.keep, 2)),
        ]

        taken, stale = self.i.valid & self.i.ready, Signal()
        _, last_channel = counter(m, spec.channels, taken)
        kept = -1 << STATE_BITS - bits
        m.d.sync += [
            write.eq(taken | passing[at_state]),
            self.o.valid.eq(taken | passing[at_state]),
        ]
        m.d.sync += written.eq(0)
        with m.If(passing[at_state]):
            m.d.sync += written.eq(leak.state & kept)
        with m.Elif(taken):
            m.d.sync += written.eq(self.i.p.data & kept)
        m.d.comb += self.o.data.eq(written)

        with m.FSM():
            with m.State("clear"):
                m.d.sync += [write.eq(~step_done), stale.eq(0), mean.restart.eq(1)]
                with m.If(step_done):
                    m.next = "input"
            with m.State("input"):
                m.d.comb += [self.idle.eq(1), self.i.ready.eq(~stale)]
                with m.If(self.i.valid & stale):
                    m.next = "clear"
                with m.If(taken & last_channel):
                    m.d.sync += stale.eq(self.i.p.ends_sequence)
                    m.next = "issue"
            with m.State("issue"):
                m.d.comb += issue.eq(1)
                with m.If(last_phase & last_neuron):
                    m.next = "drain"
            with m.State("drain"), m.If(step_done):
                m.next = "input"
        return m
