"""Which family a platform belongs to."""

from typing import Any

from amaranth.vendor import LatticePlatform, SiliconBluePlatform

from bitpond.model import InputError

from .ecp5 import Ecp5
from .family import Family
from .ice40 import Ice40


def family_of(platform: Any) -> Family:
    """The family that builds for an Amaranth platform."""
    if isinstance(platform, SiliconBluePlatform):
        return Ice40(platform)
    if isinstance(platform, LatticePlatform) and platform.family == "ecp5":
        return Ecp5(platform)
    raise InputError(f"bitpond cannot build for a {type(platform).__name__}")
