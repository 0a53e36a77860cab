"""Block RAM, and the bus through which a host reads and replaces a design's contents."""

from collections.abc import Iterable
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bitpond.model.engines.memory import STATES_COLUMN, WORD_BITS, Region, address_bits

BUS_LATENCY = 5
"""Clocks from a steady column and row, with `enable` high, to their word in `r_data`."""


def ram(shape: Any, depth: int, init: Iterable[int] = (), **attrs: str) -> Memory:
    """A memory whose reader ignores what it gets from a word that is being written.

    Saying so spares the logic that would make iCE40 block RAM return the old word.
    """
    return Memory(shape=shape, depth=depth, init=init, attrs={"no_rw_check": 1, **attrs})


def lookup(shape: Any, depth: int) -> wiring.Signature:
    """A read port as its user sees it: `data` follows `addr` by one clock."""
    return wiring.Signature({"addr": Out(address_bits(depth)), "data": In(shape)})


def row_layout(region: Region) -> data.StructLayout:
    """The fields of one of a region's rows."""
    return data.StructLayout(region.widths)


def region_port(region: Region) -> wiring.Signature:
    """A read port for a region's rows."""
    return lookup(row_layout(region), region.rows)


def update_port(region: Region) -> wiring.Signature:
    """A write port for a plastic region's rows."""
    address, row = Out(address_bits(region.rows)), Out(row_layout(region))
    return wiring.Signature({"en": Out(1), "addr": address, "data": row})


def bus(rows: int) -> wiring.Signature:
    """Word-wide access by column and row. `enable` may be high only while the core is idle."""
    return wiring.Signature(
        {
            "enable": Out(1),
            "column": Out(8),
            "row": Out(address_bits(rows)),
            "write": Out(1),
            "w_data": Out(WORD_BITS),
            "r_data": In(WORD_BITS),
        }
    )


class Contents(wiring.Component):
    """Every region of a design in RAM, with a read port named after each.

    A plastic region also has a write port, whose name ends in `_update`.

    `state` is what the bus returns for the states' column.
    """

    bus: Any
    state: Signal

    def __init__(self, regions: dict[str, Region], bus: wiring.Signature) -> None:
        self._regions = regions
        ports = {name: In(region_port(region)) for name, region in regions.items()}
        ports |= {f"{n}_update": In(update_port(r)) for n, r in regions.items() if r.plastic}
        super().__init__({"bus": In(bus), "state": In(WORD_BITS), **ports})

    def port(self, name: str) -> Any:
        """One of the regions' ports."""
        return getattr(self, name)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        columns: dict[int, Value] = {STATES_COLUMN: self.state}
        for name, region in self._regions.items():
            port, words = self.port(name), []
            for index, values in enumerate(region.columns()):
                number = STATES_COLUMN + len(columns)
                width = min(WORD_BITS, row_layout(region).size - index * WORD_BITS)
                m.submodules[f"{name}{index}"] = memory = ram(width, region.rows, values.tolist())
                read, write = memory.read_port(), memory.write_port()
                selected = Signal(name=f"{name}{index}_write")
                m.d.sync += selected.eq(self.bus.write & (self.bus.column == number))
                m.d.comb += [
                    read.addr.eq(Mux(self.bus.enable, self.bus.row, port.addr)),
                    write.addr.eq(self.bus.row),
                    write.data.eq(self.bus.w_data),
                    write.en.eq(selected),
                ]
                if region.plastic:
                    update = self.port(f"{name}_update")
                    with m.If(~self.bus.enable):
                        word = Value.cast(update.data)[index * WORD_BITS :]
                        m.d.comb += [write.addr.eq(update.addr), write.data.eq(word)]
                        m.d.comb += write.en.eq(update.en)
                words.append(read.data)
                columns[number] = read.data
            m.d.comb += port.data.eq(Cat(words))
        with m.Switch(self.bus.column[: address_bits(STATES_COLUMN + len(columns))]):
            for number, word in columns.items():
                with m.Case(number):
                    m.d.sync += self.bus.r_data.eq(word)
        return m


def borrow(m: Module, port: Any, borrower: Any, borrowing: Value) -> None:
    """Let a second user read through a port that is already connected, while `borrowing`."""
    m.d.comb += borrower.data.eq(port.data)
    with m.If(borrowing):
        m.d.comb += port.addr.eq(borrower.addr)


def attach(m: Module, contents: Contents, user: wiring.Component, *names: str) -> None:
    """Connect a component's region ports to the regions of the same names."""
    for name in names:
        wiring.connect(m, getattr(user, name), contents.port(name))
