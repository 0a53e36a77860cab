"""Lattice iCE40."""

from bisect import bisect
from collections.abc import Iterator
from itertools import product
from typing import Any

from amaranth import Instance, Module, Signal

from bitpond.model.engines.footprint import Footprint

from .family import TOP, Family

# nextpnr gives a 4K part the resources of the 8K, which is the same die.
CAPACITIES = {"1K": (1280, 16, 0), "3K": (2800, 20, 4), "5K": (5280, 30, 8)}
CAPACITIES |= {"4K": (7680, 32, 0), "8K": (7680, 32, 0), "84": (384, 0, 0)}
ULTRA_CAPACITY = (3520, 20, 4)


class Ice40(Family):
    """Yosys, nextpnr-ice40 and icepack."""

    placer, packer, suffix = "nextpnr-ice40", "yowasp-icepack", ".bin"
    resources = ("ICESTORM_LC", "ICESTORM_RAM", "ICESTORM_DSP")
    pull_up = (("PULLUP", 1),)
    ram_shapes = ((16, 256), (8, 512), (4, 1024), (2, 2048))
    shallow_ram = (4, 1.0)
    chain_cells = spare_registers = 0

    def __init__(self, platform: Any) -> None:
        super().__init__(platform)
        self.keeps_multipliers_apart = self._ultra = platform.device.startswith(
            ("iCE40UP", "iCE5LP")
        )
        self.top_mhz, self.dsp_mhz = (48, 50) if self._ultra else (100, self.dsp_mhz)
        self.large_rams = 4 * platform.device.startswith("iCE40UP")
        ultra = platform.device.startswith("iCE5LP")
        self.capacity = ULTRA_CAPACITY if ultra else CAPACITIES[platform.device[-2:]]

    def likely_mhz(self, footprint: Footprint) -> float:
        if self._ultra:
            return (48, 39, 36)[bisect([33, 45], footprint.widest_sum)]
        return 60 if footprint.multipliers else self.top_mhz

    def pll_settings(self) -> Iterator[tuple[float, dict[str, Any]]]:
        for divr, divf, divq in product(reversed(range(16)), range(128), range(1, 7)):
            detector = self.input_mhz / (divr + 1)
            oscillator = detector * (divf + 1)
            if (
                10 <= detector <= 133
                and 533 <= oscillator <= 1066
                and 16 <= oscillator / 2**divq <= 275
            ):
                filter_range = 1 + bisect([17, 26, 44, 66, 101], detector)
                settings = {"DIVR": divr, "DIVF": divf, "DIVQ": divq, "FILTER_RANGE": filter_range}
                yield oscillator / 2**divq, settings

    def add_pll(self, m: Module, settings: dict[str, Any], clock: Signal, locked: Signal) -> None:
        platform = self.platform
        if (platform.package, platform.lookup(platform.default_clk).ios[0].names) == (
            "SG48",
            ["35"],
        ):
            pad = platform.request(platform.default_clk, dir="-")  # this is the PLL's own pin
            cell, source = "SB_PLL40_PAD", ("i", "PACKAGEPIN", pad.io)
        else:
            cell, source = "SB_PLL40_CORE", ("i", "REFERENCECLK", self.oscillator(m))
        m.submodules.pll = Instance(
            cell,
            source,
            *(("p", name, value) for name, value in settings.items()),
            p_FEEDBACK_PATH="SIMPLE",
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )

    def mapping(self) -> str:
        # Rare clock enables would each tie up a whole block of eight cells.
        command = "synth_ice40 -dffe_min_ce_use 4"
        # Told a lower wire delay, ABC lets control logic grow slower than the longest carry chain.
        command = f"scratchpad -set synth_ice40.abc9.W 3000; {command}"
        if self.large_rams:  # `hierarchy` reads a module anew, which would lose the attribute
            command = f'hierarchy; setattr -set ram_style "huge" m:*large_scratch; {command} -spram'
        return command + " -dsp -device u" * self._ultra

    def placement(self) -> list[str]:
        platform = self.platform
        package = platform.package.lower() + platform._nextpnr_package_options.get(
            platform.device, ""
        )
        device = platform._nextpnr_device_options[platform.device]
        return [device, "--package", package, "--pcf", f"{TOP}.pcf", "--asc", f"{TOP}.asc"]

    def packing(self) -> list[str]:
        return [f"{TOP}.asc", TOP + self.suffix]
