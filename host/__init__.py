"""What runs on the user's computer: reading their files, and talking to a board."""

from .audio import cochleagram
from .images import image_columns, read_image

__all__ = ["cochleagram", "image_columns", "read_image"]
