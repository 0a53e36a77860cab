"""A core in a LiteX SoC, whose VexRiscv runs the C driver. Icarus simulates all of it.

    bitpond verilog model.json -o ip --bus wishbone
    python examples/soc/litex_soc.py ip

It needs the `litex` extra, `iverilog` and `riscv64-unknown-elf-gcc`, and works in `ip/litex`.
For a SoC of your own, `add_bitpond` is all that you need.
"""

import argparse
import contextlib
import logging
import subprocess
from pathlib import Path

import numpy as np
from litex.build.generic_platform import GenericPlatform, Pins
from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockDomain, ClockSignal, Instance, ResetSignal, Signal

HERE = Path(__file__).resolve().parent
RAM_BYTES, CORE_BASE, CONSOLE = 1 << 16, 0x8000_0000, 0x9000_0000
LINKER_SCRIPT = "SECTIONS { .all 0 : { *(.reset) *(.text* .*data* .*bss* .eh_frame) } }"
BENCH = """
module bench;
  reg clk = 0, rst = 1;
  wire [7:0] character;
  wire printing;
  soc soc (.clk(clk), .rst(rst), .character(character), .printing(printing));
  always #1 clk = !clk;
  initial #20 rst = 0;
  initial #10000000 $fatal(1, "the firmware did not finish");
  always @(posedge clk) if (printing) if (character == 4) $finish(0); else $write("%c", character);
endmodule
"""


def add_bitpond(soc, verilog, origin=CORE_BASE):
    """Put a core that was exported with `--bus wishbone` on a SoC's bus, and on an interrupt."""
    bus, irq = wishbone.Interface(data_width=32, address_width=32, addressing="word"), Signal()
    soc.specials += Instance(
        verilog.stem,
        i_clk=ClockSignal(),
        i_rst=ResetSignal(),
        i_wb_cyc=bus.cyc,
        i_wb_stb=bus.stb,
        i_wb_we=bus.we,
        i_wb_adr=bus.adr[:4],
        i_wb_sel=bus.sel,
        i_wb_dat_w=bus.dat_w,
        o_wb_dat_r=bus.dat_r,
        o_wb_ack=bus.ack,
        o_irq=irq,
        i_s_axis_tvalid=0,  # a converter's stream would come in here
        i_m_axis_tready=1,
    )
    soc.platform.add_source(str(verilog))
    soc.bus.add_slave("bitpond", bus, SoCRegion(origin=origin, size=0x1000, cached=False))
    soc.bitpond = LiteXModule()
    soc.bitpond.ev = LiteXModule()  # in place of an EventManager: the core has its own registers
    soc.bitpond.ev.irq = irq
    soc.irq.add("bitpond")


def simulated_soc(verilog):
    """A processor, one RAM, the core, and a port to print through."""
    widths = {"clk": 1, "rst": 1, "character": 8, "printing": 1}
    platform = GenericPlatform("", [(name, 0, Pins(n)) for name, n in widths.items()], name="soc")
    clk, rst, character, printing = map(platform.request, widths)
    soc = SoCCore(
        platform,
        clk_freq=1_000_000,
        cpu_variant="lite",
        integrated_rom_size=RAM_BYTES,
        integrated_rom_mode="rwx",
        integrated_sram_size=0,
        with_uart=False,
        with_timer=False,
    )
    soc.cd_sys = ClockDomain("sys")
    console = wishbone.Interface(data_width=32, address_width=32, addressing="word")
    soc.bus.add_slave("console", console, SoCRegion(origin=CONSOLE, size=0x1000, cached=False))
    soc.sync += console.ack.eq(console.cyc & console.stb & ~console.ack)
    soc.comb += [soc.cd_sys.clk.eq(clk), soc.cd_sys.rst.eq(rst)]
    soc.comb += [character.eq(console.dat_w), printing.eq(console.ack)]
    add_bitpond(soc, verilog)
    return soc


def firmware(exported, interrupt):
    """The RAM's words."""
    macros = {"RAM_BYTES": RAM_BYTES, "CORE_BASE": CORE_BASE, "CONSOLE": CONSOLE}
    options = [f"-D{name}={n}" for name, n in (macros | {"CORE_INTERRUPT": interrupt}).items()]
    options += ["-march=rv32im", "-misa-spec=2.2", "-mabi=ilp32", "-Os", "-ffreestanding"]
    options += ["-nostdlib", "-Tfirmware.ld", "-Wl,--no-warn-rwx-segments", f"-I{exported}"]
    sources = [HERE / "firmware.c", exported / "bitpond.c", exported / "bitpond_core_design.c"]
    Path("firmware.ld").write_text(LINKER_SCRIPT)
    run("riscv64-unknown-elf-gcc", *options, *sources, "-lgcc", "-o", "firmware.elf")
    run("riscv64-unknown-elf-objcopy", "-O", "binary", "firmware.elf", "firmware.bin")
    return np.frombuffer(Path("firmware.bin").read_bytes().ljust(RAM_BYTES, b"\0"), "<u4").tolist()


def run(*command):
    subprocess.run(command, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="from `bitpond verilog --bus wishbone`")
    exported = parser.parse_args().folder.resolve()
    if not (exported / "bitpond_core_design.c").exists():
        parser.error(f"{exported} holds no core that was exported with --bus wishbone")
    logging.disable(logging.INFO)
    (exported / "litex").mkdir(exist_ok=True)
    with contextlib.chdir(exported / "litex"):
        soc = simulated_soc(exported / "bitpond_core.v")
        soc.init_rom("rom", firmware(exported, soc.irq.locs["bitpond"]), auto_size=False)
        soc.finalize()
        soc.platform.get_verilog(soc, name="soc", regular_comb=False).write("soc.v")
        Path("bench.v").write_text(BENCH)
        sources = [path for path, *_ in soc.platform.sources]
        run("iverilog", "-s", "bench", "-o", "bench", "bench.v", "soc.v", *sources)
        run("vvp", "bench")


if __name__ == "__main__":
    main()
