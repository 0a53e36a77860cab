"""Lattice ECP5."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from amaranth import Instance, Module, Signal

from .family import TOP, Family


class Ecp5(Family):
    """Yosys, nextpnr-ecp5 and ecppack."""

    placer = "nextpnr-ecp5"
    suffix = ".bit"
    resources = {  # noqa: RUF012
        "logic_cells": "TRELLIS_COMB",
        "block_rams": "DP16KD",
        "dsps": "MULT18X18D",
    }
    top_mhz = 100

    def pll_settings(self) -> Iterator[tuple[float, dict[str, Any]]]:
        for divide, times in product(range(16, 0, -1), range(1, 81)):
            mhz = self.input_mhz / divide * times
            if 10 <= self.input_mhz / divide <= 400 and 10 <= mhz <= 400:
                output = min(range(1, 129), key=lambda n: abs(mhz * n - 600))  # the VCO's middle
                settings = {"CLKI_DIV": divide, "CLKFB_DIV": times, "CLKOP_DIV": output}
                yield mhz, settings | {"CLKOP_CPHASE": output - 1}

    def add_pll(self, m: Module, settings: dict[str, Any], clock: Signal, locked: Signal) -> None:
        unused = ["RST", "STDBY", "PHASESEL0", "PHASESEL1", "PLLWAKESYNC", "ENCLKOP"]
        m.submodules.pll = Instance(
            "EHXPLLL",
            *(("p", name, value) for name, value in settings.items()),
            *(("i", name, 0) for name in unused),
            *(("i", name, 1) for name in ("PHASEDIR", "PHASESTEP", "PHASELOADREG")),
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKOP_ENABLE="ENABLED",
            p_FEEDBK_PATH="CLKOP",
            i_CLKI=self.oscillator(m),
            i_CLKFB=clock,
            o_CLKOP=clock,
            o_LOCK=locked,
        )

    def mapping(self) -> str:
        return "synth_ecp5"

    def placement(self) -> list[str]:
        platform = self.platform
        return [
            platform._nextpnr_device_options[platform.device],
            *("--package", platform._nextpnr_package_options[platform.package].upper()),
            *("--speed", platform.speed, "--lpf", f"{TOP}.lpf", "--textcfg", f"{TOP}.config"),
        ]

    def packing(self) -> tuple[str, list[str]]:
        return "ecppack", ["--compress", "--input", f"{TOP}.config", "--bit", TOP + self.suffix]
