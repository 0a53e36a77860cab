"""What runs on the user's computer: reading their files, and talking to a board."""

from .media.audio import as_heard, cochleagram
from .media.images import image_columns, read_image

__all__ = ["as_heard", "cochleagram", "image_columns", "read_image"]
