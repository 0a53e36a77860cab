"""The reservoir: states and wiring in RAM, and one pipeline that every neuron passes through."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.memory import lookup, ram, region_port, row_layout
from bitpond.hdl.base.pipeline import counter, flow, handshake, history, staged
from bitpond.model import Reservoir
from bitpond.model.engines.memory import address_bits
from bitpond.model.engines.network import WAIT_BITS, History, network_regions, pipeline_gap
from bitpond.model.network.arithmetic import STATE_BITS

from .activation import Activation, Leak
from .arithmetic import mean_datapath
from .history import HistoryHardware

HISTORY_LATENCY = 2
STATE = signed(STATE_BITS)
INPUT = data.StructLayout({"data": STATE, "ends_sequence": 1})


class ReservoirHardware(wiring.Component):
    """Takes one word for each input channel, then updates the neurons in order.

    Every node's new state leaves on `o`, which cannot be stalled. While `idle`, `peek` reads the
    latest states. A row whose last word `ends_sequence` has the states cleared before the next row.
    A step takes `channels + neurons * period` clocks, any waits, and about 20 to drain.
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
        self._history = History(spec)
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

        def state_port(name: str, bits: int, address: Value) -> Value:
            """A copy of the states' top bits, since a block RAM has only one read port."""
            m.submodules[name] = memory = ram(bits, 2 * spec.nodes)
            reader, writer = memory.read_port(), memory.write_port()
            m.d.comb += [
                writer.en.eq(write),
                writer.addr.eq(Cat(bank, node)),
                writer.data.eq(written[-bits:]),
                reader.addr.eq(address),
            ]
            return Value.cast(reader.data).as_signed()

        running, issue = Signal(), Signal()
        phase, last_phase = counter(m, self._mean.period, issue)
        neuron, last_neuron = counter(m, spec.neurons, issue & last_phase)
        all_issued = issue & last_phase & last_neuron
        m.submodules.mean = mean = self._mean

        # When a neuron's weights, mean, response and state appear, in clocks from its last phase.
        at_weights = 1 + HISTORY_LATENCY * bool(self._history.readers)
        at_mean = at_weights + 1 + mean.latency
        at_response = at_mean + Activation.LATENCY
        at_state = at_response + Leak.LATENCY
        passing = history(m, issue & last_phase, at_state)
        paused = self._paused(m, passing[1], at_state + 1 - bool(self._history.readers))
        m.d.comb += [
            issue.eq(running & ~paused),
            self.sources.addr.eq(neuron),
            self.weights.addr.eq(staged(m, neuron, at_weights - 1)),
            mean.weights.eq(self.weights.data),
            mean.first.eq(staged(m, phase == 0, at_weights)),
            mean.active.eq(history(m, issue, at_weights)[-1]),
        ]
        m.d.sync += mean.restart.eq(0)
        late = self._read_operands(m, state_port, bank, all_issued)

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
        held = state_port("held", bits, Cat(~bank, holder)).shift_left(STATE_BITS - bits)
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

        with m.FSM() as fsm:
            with m.State("clear"):
                m.d.sync += [write.eq(~step_done), stale.eq(0), mean.restart.eq(1)]
                with m.If(step_done):
                    m.next = "erase" if late else "input"
            if late:
                with m.State("erase"):
                    m.d.comb += late.erase.eq(1)
                    with m.If(late.erased):
                        m.next = "input"
            with m.State("input"):
                free = ~late.busy if late else 1
                m.d.comb += [self.idle.eq(1), self.i.ready.eq(~stale & free)]
                with m.If(self.i.valid & stale & free):
                    m.next = "clear"
                with m.If(taken & last_channel):
                    m.d.sync += stale.eq(self.i.p.ends_sequence)
                    m.next = "issue"
            with m.State("issue"):
                m.d.comb += running.eq(1)
                with m.If(all_issued):
                    m.next = "drain"
            with m.State("drain"), m.If(step_done):
                m.next = "input"
        if late:
            m.d.comb += late.rewind.eq(fsm.ongoing("clear"))
        return m

    def _paused(self, m: Module, issued: Value, needed: int) -> Value:
        """Whether the next neuron still waits for sources that are `needed` clocks old."""
        row, spare = self.sources.data, pipeline_gap(self._spec) - needed
        assert spare >= 0 or self._mean.period > 1, "the engine's waits are too short"
        if "waits" not in self.regions["sources"].fields:
            return Const(0)
        left, waiting, starting = Signal(WAIT_BITS), Signal(), issued & row.waits
        longer = max(0, -spare)  # streams that take several clocks have a deeper pipeline
        m.d.sync += left.eq(Mux(issued, row.wait, left - 1))
        m.d.sync += waiting.eq(
            Mux(
                starting, row.wait + longer > 1, waiting & (left != (2 - longer) % (1 << WAIT_BITS))
            )
        )
        return starting | waiting

    def _read_operands(
        self, m: Module, state_port: Callable[..., Value], bank: Value, all_issued: Value
    ) -> HistoryHardware | None:
        """Give the mean its operands, from the states or from the history if there is one."""
        spec, row, operands = self._spec, self.sources.data, self._mean.operands
        bits, node_bits, readers = len(operands[0]), address_bits(spec.nodes), self._history.readers
        addresses: list[Value] = [
            Cat(bank ^ row[f"lag{k}"], row[f"node{k}"][:node_bits]) for k in range(spec.fan_in)
        ]
        if not readers:
            for k, operand in enumerate(operands):
                m.d.comb += operand.eq(state_port(f"operands{k}", bits, addresses[k]))
            return None

        # The step before this one is saved while the pipeline drains and its read ports are free.
        m.submodules.history = late = HistoryHardware(self._history, spec.nodes, bits)
        old_bank = Signal()
        with m.If(~late.busy):
            m.d.sync += old_bank.eq(~bank)
        addresses[0] = Mux(late.fetching, Cat(old_bank, late.node), addresses[0])
        found = [state_port(f"operands{k}", bits, staged(m, a)) for k, a in enumerate(addresses)]
        m.d.comb += [late.save.eq(all_issued), late.state.eq(found[0])]
        for k, place, word in zip(readers, late.places, late.data, strict=True):
            m.d.comb += place.eq(row[f"node{k}"])
            found[k] = Mux(staged(m, row[f"late{k}"], 2), word.as_signed(), found[k])
        m.d.comb += [operand.eq(staged(m, f)) for operand, f in zip(operands, found, strict=True)]
        return late
