"""What runs on the user's computer: reading their files, and talking to a board."""

from .media.audio import cochleagram
from .media.images import image_columns, read_image

__all__ = ["cochleagram", "image_columns", "read_image"]
