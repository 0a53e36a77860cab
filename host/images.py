"""Images as grey levels, and as sequences of columns."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import Columns, InputError
from bitpond.model.spec import Floats

SUFFIXES = (".png", ".jpg", ".jpeg", ".pbm", ".pgm", ".ppm", ".bmp", ".gif", ".tif", ".tiff")
MAX_PIXELS = 1 << 24


def read_image(path: Path | str) -> Floats:
    """(height, width) from 0 for black to 1 for white, upright, on white if it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError  # slow to import

    with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # 16 bits, which converting would clip
                return np.asarray(upright, float) / 65535
            if upright.mode == "F":
                return np.asarray(upright, float)
            grey, opacity = np.moveaxis(
                np.asarray(upright.convert("RGBA").convert("LA")) / 255, 2, 0
            )
        except UnidentifiedImageError:
            raise InputError(f"{path} is not an image in a known format") from None
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"cannot read {path} as an image: {error}") from None
    return np.asarray(1 - (1 - grey) * opacity)


def check_size(shape: tuple[int, ...], height: int, width: int, name: str = "the image") -> None:
    """Refuse an image of another size."""
    if shape[-2:] != (height, width):
        size = " x ".join(map(str, shape[-2:][::-1]))
        raise InputError(f"{name} is {size} pixels, where {width} x {height} are needed")


def image_columns(images: ArrayLike, settings: Columns | None = None) -> Floats:
    """An image, or a stack of them, with each one's (steps, channels) being its (width, height)."""
    from scipy.ndimage import gaussian_filter  # slow to import

    pixels = np.asarray(images, float)
    if pixels.ndim < 2:
        raise InputError(
            f"images must be (height, width) or (count, height, width), not {pixels.shape}"
        )
    settings = settings or Columns(height=pixels.shape[-2], width=pixels.shape[-1])
    check_size(pixels.shape, settings.height, settings.width)
    return np.asarray(gaussian_filter(pixels, settings.blur, axes=(-2, -1))).swapaxes(-2, -1)
