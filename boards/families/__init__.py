"""Each family of chips: its PLL, its resources and its tools' command lines."""

from typing import Any

from amaranth.vendor import GowinPlatform, LatticePlatform, SiliconBluePlatform, XilinxPlatform

from .ecp5 import Ecp5
from .family import Family
from .gowin import Gowin
from .ice40 import Ice40
from .xilinx import Xilinx


def family_of(platform: Any) -> Family:
    """The family that builds for an Amaranth platform."""
    toolchain = getattr(platform, "toolchain", None)
    if isinstance(platform, SiliconBluePlatform) and toolchain == "IceStorm":
        return Ice40(platform)
    if isinstance(platform, LatticePlatform) and (platform.family, toolchain) == (
        "ecp5",
        "Trellis",
    ):
        return Ecp5(platform)
    if isinstance(platform, GowinPlatform) and platform._chipdb_device in ("GW1N-9", "GW1N-9C"):
        return Gowin(platform)
    if isinstance(platform, XilinxPlatform) and platform.family == "series7":
        return Xilinx(platform)
    return Family(platform)
