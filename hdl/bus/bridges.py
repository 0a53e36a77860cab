"""The buses by which a processor may reach the registers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .port import REGISTER_ACCESS
from .registers import NUMBER_BITS, REGISTER_BITS

BYTE_BITS = 2
"""The bits of an address that tell a register's bytes apart."""
ADDRESS_BITS, STROBES = NUMBER_BITS + BYTE_BITS, 1 << BYTE_BITS


class Bridge(wiring.Component):
    """From a `bus` to the `registers`. In Verilog its `pins` have the `prefix`."""

    prefix: str
    pins: wiring.Signature
    bus: Any
    registers: Any

    def __init__(self) -> None:
        super().__init__({"bus": Out(self.pins), "registers": Out(REGISTER_ACCESS)})


class AxiLite(Bridge):
    """An AXI4-Lite subordinate with one access under way. Reads and writes take turns, and every
    output but the constant responses comes from a register.
    """

    prefix = "s_axi"
    pins = wiring.Signature(
        {"awaddr": In(ADDRESS_BITS), "awvalid": In(1), "awready": Out(1)}
        | {"wdata": In(REGISTER_BITS), "wstrb": In(STROBES), "wvalid": In(1), "wready": Out(1)}
        | {"bresp": Out(2), "bvalid": Out(1), "bready": In(1)}
        | {"araddr": In(ADDRESS_BITS), "arvalid": In(1), "arready": Out(1)}
        | {"rdata": Out(REGISTER_BITS), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)}
    )

    def elaborate(self, platform: object) -> Module:
        m, bus, asked, busy = Module(), self.bus, self.registers, Signal()
        write = bus.awvalid & bus.wvalid & ~(bus.arvalid & asked.write)
        m.d.sync += Cat(asked.start, bus.awready, bus.wready, bus.arready).eq(0)
        with m.If(~busy & (write | bus.arvalid)):
            m.d.sync += [
                Cat(busy, asked.start).eq(-1),
                Cat(asked.write, bus.awready, bus.wready, bus.arready).eq(
                    Mux(write, 0b0111, 0b1000)
                ),
                asked.number.eq(Mux(write, bus.awaddr, bus.araddr)[BYTE_BITS:]),
                asked.strobes.eq(bus.wstrb),
                asked.w_data.eq(bus.wdata),
            ]
        with m.If(asked.done):
            m.d.sync += [bus.bvalid.eq(asked.write), bus.rvalid.eq(~asked.write)]
        with m.If(bus.bvalid & bus.bready | bus.rvalid & bus.rready):
            m.d.sync += Cat(busy, bus.bvalid, bus.rvalid).eq(0)
        m.d.comb += bus.rdata.eq(asked.r_data)
        return m


class Wishbone(Bridge):
    """A Wishbone B4 slave for classic cycles, addressed in words.

    An access that its master gives up is still carried out, but is not acknowledged.
    """

    prefix = "wb"
    pins = wiring.Signature(
        {"cyc": In(1), "stb": In(1), "we": In(1), "adr": In(NUMBER_BITS), "sel": In(STROBES)}
        | {"dat_w": In(REGISTER_BITS), "dat_r": Out(REGISTER_BITS), "ack": Out(1)}
    )

    def elaborate(self, platform: object) -> Module:
        m, bus, asked = Module(), self.bus, self.registers
        busy, awaited, requested = Signal(), Signal(), bus.cyc & bus.stb
        m.d.sync += [asked.start.eq(0), awaited.eq(awaited & requested)]
        with m.If(~busy & requested):
            m.d.sync += [
                Cat(busy, awaited, asked.start).eq(-1),
                asked.write.eq(bus.we),
                asked.number.eq(bus.adr),
                asked.strobes.eq(bus.sel),
                asked.w_data.eq(bus.dat_w),
            ]
        with m.If(asked.done):
            m.d.sync += busy.eq(0)
        m.d.comb += [bus.ack.eq(asked.done & awaited & requested), bus.dat_r.eq(asked.r_data)]
        return m


BRIDGES: dict[str, type[Bridge]] = {"axi-lite": AxiLite, "wishbone": Wishbone}
