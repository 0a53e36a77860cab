"""Gowin GW1N-9."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from amaranth import Const, Instance, Module, Signal

from .family import TOP, Family

OUTPUT_DIVIDERS = (128, 112, 96, 80, 64, 48, 32, 16, 8, 4, 2)


class Gowin(Family):
    """Yosys, nextpnr-himbaechel and Apicula's gowin_pack."""

    placer, packer, extra, suffix = "nextpnr-himbaechel-gowin", "gowin_pack", "gowin", ".fs"
    pull_up = (("PULL_MODE", "UP"),)
    resources = ("LUT4", "BSRAM", "MULT18X18")
    capacity = (8640, 26, 20)
    shallow_ram = (32, 0.15)

    def __init__(self, platform: Any) -> None:
        super().__init__(platform)
        # nextpnr's Fmax here may leave out block RAM and DSP paths, so the clock stays modest.
        self.top_mhz = 54

    def pll_settings(self) -> Iterator[tuple[float, dict[str, Any]]]:
        # The limits are those of Apicula's gowin_pll.
        for divider, multiplier, output in product(range(64, 0, -1), range(1, 65), OUTPUT_DIVIDERS):
            mhz = self.input_mhz * multiplier / divider
            if 3 <= self.input_mhz / divider <= 400 and 400 < mhz * output < 1200:
                yield (
                    mhz,
                    {"IDIV_SEL": divider - 1, "FBDIV_SEL": multiplier - 1, "ODIV_SEL": output},
                )

    def add_pll(self, m: Module, settings: dict[str, Any], clock: Signal, locked: Signal) -> None:
        unused = {"RESET": 1, "RESET_P": 1, "CLKFB": 1, "FBDSEL": 6, "IDSEL": 6, "ODSEL": 6}
        unused |= {"PSDA": 4, "DUTYDA": 4, "FDLY": 4}
        m.submodules.pll = Instance(
            "rPLL",
            *(("p", name, value) for name, value in settings.items()),
            *(("i", name, Const(0, width)) for name, width in unused.items()),
            p_FCLKIN=f"{self.input_mhz:g}",
            p_DEVICE=self.platform.family,
            i_CLKIN=self.oscillator(m),
            o_CLKOUT=clock,
            o_LOCK=locked,
        )

    def mapping(self) -> str:
        return "synth_gowin -nowidelut"

    def placement(self) -> list[str]:
        options = ["--vopt", f"family={self.platform._chipdb_device}", "--vopt", f"cst={TOP}.cst"]
        return ["--device", self.platform.part, *options, "--write", "placed.json"]

    def packing(self) -> list[str]:
        return ["-d", self.platform._chipdb_device, "-o", TOP + self.suffix, "placed.json"]
