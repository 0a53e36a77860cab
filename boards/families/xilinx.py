"""AMD (Xilinx) 7 series, which Vivado builds and Yosys can estimate."""

import re
from typing import Any

from .family import Family

CAPACITIES = {"xc7a35t": (20800, 100, 90), "xc7a100t": (63400, 270, 240)}
"""Six-input LUTs, 18-kbit block RAMs and DSP slices."""
LUTS = {r"LUT\d|SRL\w+|INV": 1, r"RAM\d+X1S": 1, r"RAM(32|64)X1D": 2, r"RAM\d+M|RAM128X1D": 4}
RAMS = {"RAMB18E1": 1, "RAMB36E1": 2}


class Xilinx(Family):
    """Runs from the board's oscillator."""

    pull_up = (("PULLUP", "TRUE"),)
    cell_factor = 0.61

    def __init__(self, platform: Any) -> None:
        super().__init__(platform)
        self.capacity = CAPACITIES.get(platform.device.rstrip("i"), self.capacity)

    def mapping(self) -> str:
        return "synth_xilinx -flatten"

    def counted(self, cells: dict[str, int]) -> tuple[int, int, int]:
        luts, rams, dsps = (
            sum(
                n * size
                for kind, n in cells.items()
                for name, size in sizes.items()
                if re.fullmatch(name, kind)
            )
            for sizes in (LUTS, RAMS, {"DSP48E1": 1})
        )
        return luts, rams, dsps
