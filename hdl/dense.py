"""The dense layer: each synapse in turn goes through one multiplier and one parallel counter."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring

from bitpond.model import Dense
from bitpond.model.stdp.spec import GATE_SEED, Stdp

from .base.memory import Contents, ram
from .base.pipeline import counter, history, staged
from .bitstream import Counter, Multiplier, Sng
from .core import CoreHardware
from .lfsr import shared_number
from .stdp.synapse import Activity, nudged, random_source, votes


class DenseHardware(CoreHardware):
    """A synapse takes length / lanes clocks, one more with STDP, and a neuron about 12 more."""

    core: Dense

    def elaborate(self, platform: object) -> Module:
        m, core, lanes = Module(), self.core, self.engine.lanes
        (neurons, inputs), bits = core.weights.shape, core.length.bit_length() - 1
        m.submodules.contents = contents = Contents(self.regions, self.bus_signature)
        wiring.connect(m, wiring.flipped(self.bus), contents.bus)
        weights = contents.port("weights")

        taken, word = self.i.valid & self.i.ready, self.i.p.data
        channel, last_channel = counter(m, inputs, taken)
        m.d.sync += self.states.valid.eq(taken)
        with m.If(taken):
            m.d.sync += self.states.data.eq(
                Mux(word < 0, 0, Mux(word[bits:].any(), core.length, word))
            )
        m.submodules.levels = levels = ram(bits + 1, inputs)
        reader, writer = levels.read_port(), levels.write_port()
        m.d.comb += [writer.en.eq(self.states.valid), writer.data.eq(self.states.data)]
        m.d.comb += [writer.addr.eq(staged(m, channel)), contents.state.eq(reader.data)]

        issue = Signal()
        phase, last_phase = counter(m, core.length // lanes, issue)
        synapse, last_synapse = counter(m, inputs, issue & last_phase)
        address, _ = counter(m, core.weights.size, issue & last_phase)
        m.d.comb += [
            reader.addr.eq(Mux(self.bus.enable, self.bus.row, synapse)),
            weights.addr.eq(address),
        ]

        m.submodules.data_sng = data_sng = Sng(bits, lanes)
        m.submodules.weight_sng = weight_sng = Sng(bits, lanes, reverse=True)
        m.submodules.gate = gate = Multiplier(lanes, bipolar=core.bipolar)
        m.submodules.counter = ones = Counter(core.length * inputs, lanes)
        number, at_counter = shared_number(m, core.length // lanes), data_sng.latency + 2
        lane_flips, number_flips = divmod(
            int(f"{core.inverted:0{bits}b}"[::-1], 2), 1 << len(number)
        )
        m.d.comb += [
            Cat(data_sng.level, data_sng.number).eq(Cat(reader.data, number)),
            Cat(weight_sng.level, weight_sng.number).eq(
                Cat(weights.data.weight, number ^ number_flips)
            ),
            gate.a.eq(data_sng.stream),
            gate.b.eq(Cat(weight_sng.stream[lane ^ lane_flips] for lane in range(lanes))),
            ones.stream.eq(staged(m, gate.product)),
            ones.first.eq(staged(m, (phase == 0) & (synapse == 0), at_counter)),
        ]
        counted = history(m, issue & last_phase & last_synapse, at_counter + ones.latency)[-1]
        _, last_neuron = counter(m, neurons, self.o.valid & self.o.ready)
        m.d.comb += self.o.p.last.eq(last_neuron)
        with m.If(counted):
            m.d.sync += self.o.p.data.eq(ones.count)
        learning = self._learn(m, core.stdp, contents, counted) if core.stdp else Value.cast(0)

        with m.FSM():
            with m.State("input"):
                m.d.comb += [self.i.ready.eq(1), self.idle.eq(channel == 0)]
                with m.If(taken & last_channel):
                    m.next = "settle"
            with m.State("settle"):
                m.next = "issue"
            with m.State("issue"):
                m.d.comb += issue.eq(1)
                with m.If(last_phase & last_synapse):
                    m.next = "count"
            with m.State("count"), m.If(counted):
                m.next = "offer"
            with m.State("offer"), m.If(~learning):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & last_neuron):
                    m.next = "input"
                with m.Elif(self.o.ready):
                    m.next = "issue"
        return m

    def _learn(self, m: Module, rule: Stdp, contents: Contents, counted: Value) -> Value:
        """After each neuron's count, run the rule over its synapses. Returns whether it is busy."""
        core, (neurons, inputs) = self.core, self.core.weights.shape
        marks, started, restart = Signal.like(self.i.p.marks), Signal(), Signal()
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += marks.eq(self.i.p.marks)
        answered = self.o.valid & self.o.ready & self.o.p.last
        m.d.sync += restart.eq(answered & marks.end_sequence)
        with m.If(answered):
            m.d.sync += started.eq(~marks.end_sequence)

        inner, scale_bits = Module(), core.spike_scale.bit_length() - 1
        m.submodules.stdp = ResetInserter(restart)(inner)
        inner.submodules.activity = activity = Activity(rule, inputs + neurons, scale_bits, 2)
        spiked, scan, busy = history(inner, counted, 3), Signal(), Signal()
        level = self.states.data.shift_left(scale_bits - (core.length.bit_length() - 1))
        synapse, last = counter(inner, inputs, scan)
        passing, ended = history(inner, scan, 4), history(inner, scan & last, 4)[-1]
        inner.d.sync += [scan.eq(spiked[3] | scan & ~last), busy.eq(counted | busy & ~ended)]
        inner.d.comb += [
            activity.i.valid.eq(self.states.valid | spiked[1]),
            activity.i.data.eq(Mux(spiked[1], self.o.p.data, level)),
            activity.first.eq(~started),
            activity.nodes[0].eq(synapse),
            activity.nodes[1].eq(inputs + counter(inner, neurons, ended)[0]),
        ]
        pre, post = activity.activities
        up, down = votes(inner, rule, pre, post, random_source(inner, GATE_SEED, passing[2]))
        weights, update = contents.port("weights"), contents.port("weights_update")
        with m.If(busy):
            m.d.comb += weights.addr.eq(counter(inner, core.weights.size, passing[2])[0])
        inner.d.sync += update.data.weight.eq(nudged(weights.data.weight, up, down, 0, core.length))
        inner.d.comb += update.en.eq(passing[4] & ~marks.freeze_synapses)
        inner.d.comb += update.addr.eq(counter(inner, core.weights.size, passing[4])[0])
        return busy
