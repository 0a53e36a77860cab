"""Which family a platform belongs to."""

from typing import Any

from amaranth.vendor import SiliconBluePlatform

from bitpond.model import InputError

from .family import Family
from .ice40 import Ice40


def family_of(platform: Any) -> Family:
    """The family that builds for an Amaranth platform."""
    if isinstance(platform, SiliconBluePlatform):
        return Ice40(platform)
    raise InputError(f"bitpond cannot build for a {type(platform).__name__}")
