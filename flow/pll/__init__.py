"""PLL networks on image files."""

from .images import draw, flipped, network, read_images

__all__ = ["draw", "flipped", "network", "read_images"]
