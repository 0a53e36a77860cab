"""The exported module's ports."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import counter
from bitpond.hdl.bus.bridges import BRIDGES
from bitpond.hdl.bus.port import Port
from bitpond.hdl.core import CoreHardware
from bitpond.model import Mark
from bitpond.model.ports import MARK_BITS


class AxiCore(wiring.Component):
    """A core with its streams as AXI4-Stream ports. Its contents are fixed, unless it has a `bus`.

    With `tlast`, `s_axis_tlast` on a row's last transfer marks that row as its sequence's end.
    """

    def __init__(self, core: CoreHardware, bus: str | None = None, tlast: bool = False) -> None:
        self._core, self._tlast = core, tlast
        members = {
            "s_axis_tvalid": In(1),
            "s_axis_tready": Out(1),
            "s_axis_tdata": In(len(core.i.p.data)),
            "s_axis_tuser": In(MARK_BITS),
            **({"s_axis_tlast": In(1)} if tlast else {}),
            "m_axis_tvalid": Out(1),
            "m_axis_tready": In(1),
            "m_axis_tdata": Out(len(core.o.p.data)),
            "m_axis_tlast": Out(1),
            "state_valid": Out(1),
            "state_data": Out(len(core.states.data)),
            **({"saturated": Out(1)} if core.engine.ports.flags_saturation else {}),
        }
        self._bridge = None
        if bus is not None:
            self._bridge = bridge = BRIDGES[bus]()
            members |= {f"{bridge.prefix}_{n}": p for n, p in bridge.pins.members.items()}
            members |= {"irq": Out(1)}
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        inner: Any = Port(core) if self._bridge else core
        m.submodules.core, i, o = inner, inner.i, inner.o
        signals = {"state_valid": core.states.valid, "state_data": core.states.data}
        signals["saturated"] = core.saturated
        if self._tlast:
            i, signals["s_axis_tlast"] = self._ended_by_last(m, i)
        for side, stream in [("s", i), ("m", o)]:
            parts = {"valid": stream.valid, "ready": stream.ready, "data": stream.p.data}
            signals |= {f"{side}_axis_t{name}": part for name, part in parts.items()}
        signals |= {"s_axis_tuser": i.p.marks, "m_axis_tlast": o.p.last}
        if bridge := self._bridge:
            m.submodules.bridge, signals["irq"] = bridge, inner.irq
            wiring.connect(m, bridge.registers, inner.registers)
            pins = bridge.pins.members
            signals |= {f"{bridge.prefix}_{name}": getattr(bridge.bus, name) for name in pins}
        for name, member in self.signature.members.items():
            port, signal = getattr(self, name), signals[name]
            m.d.comb += signal.eq(port) if member.flow == In else port.eq(signal)
        return m

    def _ended_by_last(self, m: Module, sink: Any) -> tuple[Any, Value]:
        """A stream into `sink`, and the flag that ends a sequence in it."""
        engine, last = self._core.engine, Signal()
        source, beats = sink.signature.create(), engine.ports.input_words // engine.beat_words
        word, ends = source.p, last
        if engine.ports.rows_per_step == 1 or beats == 1:
            m.d.comb += [sink.valid.eq(source.valid), source.ready.eq(sink.ready)]
        else:
            # A filter wants the mark with every word, so a row waits here until its last has come.
            m.submodules.row = row = SyncFIFOBuffered(width=len(Cat(word)), depth=beats)
            whole, ends = Signal(), Signal()
            m.d.comb += [
                source.ready.eq(~whole & row.w_rdy),
                row.w_en.eq(source.valid & source.ready),
                row.w_data.eq(word),
                sink.valid.eq(whole & row.r_rdy),
                row.r_en.eq(whole & sink.ready),
            ]
            with m.If(row.w_en & counter(m, beats, row.w_en)[1]):
                m.d.sync += [whole.eq(1), ends.eq(last)]
            with m.Elif(row.level == 0):
                m.d.sync += whole.eq(0)
            word = word.shape()(row.r_data)
        marks = Cat(word.marks) | Mux(ends, int(Mark.END_SEQUENCE), 0)
        m.d.comb += sink.p.eq(Cat(word.data, marks))
        return source, last
