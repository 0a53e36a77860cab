"""What the registers do."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import gathered, lanes_of
from bitpond.hdl.base.pipeline import counter, saturate, staged
from bitpond.hdl.control import Control
from bitpond.hdl.core import CoreHardware
from bitpond.model.ports import MARK_BITS, Meaning

from .registers import MAGIC, NUMBER_BITS, REGISTER_BITS, Register, queue_words
from .switch import Switch

REGISTER_ACCESS = wiring.Signature(
    {
        "start": Out(1),
        "write": Out(1),
        "number": Out(NUMBER_BITS),
        "strobes": Out(REGISTER_BITS // 8),
        "w_data": Out(REGISTER_BITS),
        "done": In(1),
        "r_data": In(REGISTER_BITS),
    }
)
"""`start` and `done` last a clock. All else stays from one of them until the next `start`."""


class Port(wiring.Component):
    """A core with its streams, `i` and `o`, and its `registers`.

    No access waits for a stream or a queue, so none can hang the bus: what cannot be done now is
    refused. It is `done` a clock after its `start` or, for the core's memory, about 8.
    """

    i: Any
    o: Any
    registers: Any
    irq: Signal

    def __init__(self, core: CoreHardware) -> None:
        self._core, self._ports = core, core.engine.ports
        streams = {name: core.signature.members[name] for name in ("i", "o")}
        super().__init__(streams | {"registers": In(REGISTER_ACCESS), "irq": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, asked, core, ports = Module(), self.registers, self._core, self._ports
        m.submodules.control = control = Control(core, buffer_bits=0)
        m.submodules.switch = switch = Switch(control)
        wiring.connect(m, wiring.flipped(self.i), switch.i)
        wiring.connect(m, switch.o, wiring.flipped(self.o))
        held: dict[Register, Any] = {
            r: Signal(r.layout if r.fields else signed(REGISTER_BITS), name=r.name.lower())
            for r in Register
        }
        held[Register.INTERRUPTS] = Signal(Register.EVENTS.layout, name="interrupts")
        sides, status, events, levels, address = (
            held[Register[name]] for name in ("CONTROL", "STATUS", "EVENTS", "LEVELS", "ADDRESS")
        )

        # The core's own reset comes a clock after `rst`, too.
        late = Signal(init=1)
        m.d.sync += late.eq(control.reset)
        inputs, results = self._queues(m, switch, control.reset)
        word = saturate(asked.w_data.as_signed(), ports.input_bits)
        result = results.r_data.as_signed()
        shape = int.from_bytes(core.engine.shape_id(), "little")
        m.d.comb += [
            held[Register.ID].eq(MAGIC),
            Cat(held[Register.SHAPE_LOW], held[Register.SHAPE_HIGH]).eq(shape),
            switch.resetting.eq(control.reset | late),
            switch.push.eq(sides.push | inputs.level.any() | switch.pushed.valid),
            switch.pop.eq(sides.pop),
            status.idle.eq(sides.push & switch.idle & (inputs.level == 0)),
            status.saturated.eq(core.saturated),
            levels.room.eq(inputs.depth - inputs.level),
            levels.results.eq(results.level),
            inputs.w_data.eq(Cat(word, held[Register.MARKS])),
            held[Register.RESULT].eq(result),
            control.access.column.eq(address.column),
            control.access.row.eq(address.row),
            control.access.write.eq(asked.write),
            control.access.w_data.eq(asked.w_data),
        ]

        needs = {
            Register.INPUT: sides.push & inputs.w_rdy,
            Register.RESULT: results.r_rdy,
            Register.DATA: status.idle & core.engine.has_contents,
        }
        allowed, reads, writes = self._decoded(needs)
        m.d.sync += asked.done.eq(asked.start & ~reads[Register.DATA] & ~writes[Register.DATA])
        with m.If(asked.start):
            m.d.sync += asked.r_data.eq(0)
        for register, strobe in reads.items():
            with m.If(strobe):
                m.d.sync += asked.r_data.eq(held[register])
        for register in (Register.CONTROL, Register.INTERRUPTS, Register.MARKS, Register.ADDRESS):
            with m.If(writes[register]):
                m.d.sync += held[register].eq(asked.w_data)
        m.d.sync += control.reset.eq(writes[Register.RESET])
        m.d.comb += [
            inputs.w_en.eq(writes[Register.INPUT]),
            results.r_en.eq(reads[Register.RESULT]),
        ]
        with m.If(reads[Register.RESULT]):
            m.d.sync += held[Register.RESULT_HIGH].eq(result.shift_right(REGISTER_BITS))
        with m.If(reads[Register.DATA] | writes[Register.DATA]):
            m.d.sync += control.access.request.eq(1)
        with m.If(control.access.request & control.access.done):
            m.d.sync += [control.access.request.eq(0), address.row.eq(address.row + 1)]
            m.d.sync += [asked.done.eq(1), asked.r_data.eq(control.access.r_data)]

        too_wide = writes[Register.INPUT] & (word != asked.w_data.as_signed())
        happened = {
            "saturated": too_wide | core.saturated & staged(m, control.i.valid & control.i.ready),
            "clipped": self._clipped(m, control.o),
            "refused": asked.start & ~allowed,
        }
        cleared = Register.EVENTS.layout(asked.w_data[: Register.EVENTS.layout.size])
        for name, now in happened.items():
            kept = events[name] & ~(writes[Register.EVENTS] & cleared[name])
            m.d.sync += events[name].eq(kept | now)
        m.d.comb += events.result.eq(results.level >= ports.output_words)
        m.d.sync += self.irq.eq((Cat(events) & Cat(held[Register.INTERRUPTS])).any())
        return m

    def _decoded(
        self, needs: dict[Register, Value]
    ) -> tuple[Value, dict[Register, Value], dict[Register, Value]]:
        """Whether an access is allowed, and a strobe for each register's reads and writes."""
        asked, strobes = self.registers, []
        for letter, wanted in [("r", ~asked.write), ("w", asked.write & asked.strobes.all())]:
            strobes.append(
                {
                    r: asked.start & wanted & (asked.number == r.number) & needs.get(r, 1)
                    for r in Register
                    if letter in r.access
                }
            )
        reads, writes = strobes
        return Cat(*reads.values(), *writes.values()).any(), reads, writes

    def _queues(self, m: Module, switch: Switch, clear: Value) -> tuple[Any, Any]:
        """Queues of single words, joined to a core that may take and give several at once."""
        ports, pushed, popped, local = self._ports, switch.pushed, switch.popped, Module()
        m.submodules.queues = ResetInserter(clear)(local)
        taken, given = queue_words(ports)
        inputs = SyncFIFOBuffered(width=ports.input_bits + MARK_BITS, depth=taken)
        results = SyncFIFOBuffered(width=ports.output_bits, depth=given)
        local.submodules.inputs, local.submodules.results = inputs, results

        words = inputs.r_stream
        beats, word, marks = words, words.p[: ports.input_bits], words.p[ports.input_bits :]
        if (count := self._core.engine.beat_words) > 1:
            beats, latest = gathered(local, words, word, count), Signal(MARK_BITS)
            with local.If(words.valid & words.ready):
                local.d.sync += latest.eq(marks)
            word, marks = beats.p, latest
        local.d.comb += [pushed.valid.eq(beats.valid), beats.ready.eq(pushed.ready)]
        local.d.comb += pushed.p.eq(Cat(word, marks))

        count = len(popped.p.data) // ports.output_bits
        index, last = counter(local, count, popped.valid & results.w_rdy)
        local.d.comb += [
            results.w_en.eq(popped.valid),
            results.w_data.eq(popped.p.data.word_select(index, ports.output_bits)),
            popped.ready.eq(results.w_rdy & last),
        ]
        return inputs, results

    def _clipped(self, m: Module, outputs: Any) -> Value:
        """High in the clock after a value left at a limit."""
        bits, clipped = self._ports.output_bits, Signal()
        limits = [-1 << bits - 1, ~(-1 << bits - 1)]
        stuck = Cat(word.matches(*limits) for word in lanes_of(outputs.p.data, bits)).any()
        if self._ports.meaning is Meaning.VALUES:
            m.d.sync += clipped.eq(outputs.valid & outputs.ready & stuck)
        return clipped
