"""Lattice ECP5."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from amaranth import Instance, Module, Signal

from bitpond.model.engines.footprint import Footprint

from .family import TOP, Family

# nextpnr gives the 12F the resources of the 25F, which is the same die.
CAPACITIES = {
    "12F": (24288, 56, 28),
    "25F": (24288, 56, 28),
    "45F": (43848, 108, 72),
    "85F": (83640, 208, 156),
}
BEST_VCO_MHZ = 600
PIPELINED_MHZ = 102.1
CROWDED_CELLS = 15_000


class Ecp5(Family):
    """Yosys, nextpnr-ecp5 and ecppack."""

    placer, packer, extra = "nextpnr-ecp5", "yowasp-ecppack", "ecp5"
    pull_up = (("PULLMODE", "UP"),)
    resources = ("TRELLIS_COMB", "DP16KD", "MULT18X18D")
    cell_factor = 0.87

    def __init__(self, platform: Any) -> None:
        super().__init__(platform)
        self.capacity = CAPACITIES[platform.device[-3:]]
        self.top_mhz = 120

    def likely_mhz(self, footprint: Footprint) -> float:
        if footprint.adders:  # each has a register after it, however many there are
            return PIPELINED_MHZ
        return 75 if footprint.cells > CROWDED_CELLS or footprint.widest_sum > 32 else 90

    def pll_settings(self) -> Iterator[tuple[float, dict[str, Any]]]:
        # The limits are the data sheet's. Below 10 MHz the phase detector never shows a lock.
        dividers = [n for n in range(128, 0, -1) if 10 <= self.input_mhz / n <= 400]
        for divider in dividers:
            vcos = {n: self.input_mhz * n / divider for n in range(1, 129)}
            usable = [n for n, vco in vcos.items() if 400 <= vco <= 800]
            usable.sort(key=lambda n: -abs(vcos[n] - BEST_VCO_MHZ))
            for multiplier, output in product(usable, range(1, 129)):
                if 10 <= (mhz := self.input_mhz * multiplier / (divider * output)) <= 400:
                    settings = {"CLKI_DIV": divider, "CLKFB_DIV": 1, "CLKOP_DIV": multiplier}
                    yield mhz, settings | {"CLKOS_DIV": output}

    def add_pll(self, m: Module, settings: dict[str, Any], clock: Signal, locked: Signal) -> None:
        # One output only closes the loop, so that the clock can be any fraction of the VCO's.
        # The analogue settings are those of Project Trellis's ecppll.
        feedback = Signal()
        m.submodules.pll = Instance(
            "EHXPLLL",
            *(("p", name, value) for name, value in settings.items()),
            *(
                ("i", name, 0)
                for name in ("RST", "STDBY", "PHASESEL0", "PHASESEL1", "PLLWAKESYNC", "ENCLKOP")
            ),
            *(("i", name, 1) for name in ("PHASEDIR", "PHASESTEP", "PHASELOADREG")),
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_CPHASE=settings["CLKOP_DIV"] // 2,
            p_CLKOS_ENABLE="ENABLED",
            p_CLKOS_CPHASE=settings["CLKOS_DIV"] // 2,
            p_FEEDBK_PATH="CLKOP",
            i_CLKI=self.oscillator(m),
            i_CLKFB=feedback,
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
        )

    def mapping(self) -> str:
        # Wide LUTs save a little delay, at up to twice the cells.
        return "synth_ecp5 -nowidelut"

    def placement(self) -> list[str]:
        platform = self.platform
        return [
            platform._nextpnr_device_options[platform.device],
            *("--package", platform._nextpnr_package_options[platform.package].upper()),
            *("--speed", platform.speed, "--lpf", f"{TOP}.lpf", "--textcfg", f"{TOP}.config"),
        ]

    def packing(self) -> list[str]:
        return ["--compress", f"{TOP}.config", TOP + self.suffix]
