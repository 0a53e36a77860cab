"""Images as grey levels, and as sequences of columns."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import Columns, InputError, Pixels
from bitpond.model.base.spec import Floats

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


def image_rows(images: Floats, front_end: Columns | Pixels) -> Floats:
    """The rows that a front end makes of an image, or of each in a stack."""
    if isinstance(front_end, Columns):
        return image_columns(images, front_end)
    return images.reshape(*images.shape[:-2], 1, -1)


def image_columns(images: ArrayLike, settings: Columns | None = None) -> Floats:
    """An image, or a stack of them, with each one's (steps, channels) being its (width, height)."""
    from scipy.ndimage import gaussian_filter  # slow to import

    pixels = np.asarray(images, float)
    if pixels.ndim < 2:
        raise InputError(
            f"images must be (height, width) or (count, height, width), not {pixels.shape}"
        )
    settings = settings or Columns(height=pixels.shape[-2], width=pixels.shape[-1])
    settings.check(pixels.shape, "the image")
    return np.asarray(gaussian_filter(pixels, settings.blur, axes=(-2, -1))).swapaxes(-2, -1)
