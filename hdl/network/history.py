"""The circular buffer behind lags above 1."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.lanes import table
from bitpond.hdl.base.memory import ram
from bitpond.hdl.base.pipeline import counter, history, staged
from bitpond.model.engines.footprint import LARGE_BITS
from bitpond.model.engines.network import History


class HistoryHardware(wiring.Component):
    """Each reader's `data` follows its `places` by 2 clocks. Each copy has a single port.

    `save` adds a step, at a clock for each node: while `fetching`, the `state` of `node` is due 2
    clocks later. After `rewind`, `erase` must be held until `erased`.
    """

    places: list[Signal]
    data: list[Signal]
    save: Signal
    busy: Signal
    fetching: Signal
    node: Signal
    state: Signal
    rewind: Signal
    erase: Signal
    erased: Signal

    def __init__(self, spec: History, nodes: int, width: int) -> None:
        self._spec, copies = spec, len(spec.readers)
        super().__init__(
            {"places": In(spec.bits).array(copies), "data": Out(width).array(copies)}
            | {"node": Out(range(nodes)), "state": In(width)}
            | dict.fromkeys(["save", "rewind", "erase"], In(1))
            | dict.fromkeys(["busy", "fetching", "erased"], Out(1))
        )

    def elaborate(self, platform: object) -> Module:
        m, spec, bits, width = Module(), self._spec, self._spec.bits, len(self.state)
        pointer, scan, writing = Signal(bits), Signal(), Signal()
        index, last = counter(m, len(spec.nodes), scan)
        entries = (spec.nodes << bits | spec.offsets).tolist()
        entry = table(m, "entries", bits + len(self.node), entries, index)
        passing, saved = history(m, scan, 3), history(m, scan & last, 2)[-1]
        m.d.sync += [
            scan.eq(self.save | scan & ~last),
            self.busy.eq(self.save | self.busy & ~saved),
            writing.eq(passing[2] | self.erase),
        ]
        with m.If(self.rewind | self.erase | saved):
            m.d.sync += pointer.eq(Mux(self.rewind, 0, pointer - 1))
        m.d.comb += [self.fetching.eq(passing[1]), self.node.eq(entry[bits:])]
        m.d.comb += self.erased.eq(pointer == 1)

        target = staged(m, (pointer + staged(m, entry[:bits]))[:bits])
        size = "large" if width * spec.words > LARGE_BITS else "small"
        for k, (place, data) in enumerate(zip(self.places, self.data, strict=True)):
            m.submodules[f"copy{k}_{size}_scratch"] = memory = ram(width, spec.words)
            reader, writer = memory.read_port(), memory.write_port()
            address = Mux(writing, target, staged(m, (pointer + place)[:bits]))
            m.d.comb += [reader.addr.eq(address), reader.en.eq(~writing), data.eq(reader.data)]
            m.d.comb += [writer.addr.eq(address), writer.en.eq(writing)]
            m.d.comb += writer.data.eq(Mux(passing[3], self.state, 0))
        return m
