"""What the estimators for networks of phase-locked loops share."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bitpond.model import Backend, Channel, Design, InputError, Pixels
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.pll.spec import RADIAN, PllCore

GREY = {"offset": 32768 / 65535, "step": 1 / 65535}


class PllEstimator(BaseEstimator):  # type: ignore[misc]
    """Images are (count, height, width) or (height, width), from 0 for black to 1 for white."""

    design_: Design

    def trajectory(self, image: ArrayLike) -> Floats:
        """[step, row, column]: every loop's phase for one image, in radians."""
        rows = self.design_.encode(self._rows(image))[0]
        model: Any = self.design_.core.model()
        return model.trajectory(rows[0]).reshape(-1, *self.shape_) / RADIAN

    def save(self, path: Path | str) -> None:
        """Write the design file."""
        check_is_fitted(self)
        self.design_.save(path)

    @classmethod
    def from_design(cls, design: Design) -> Self:
        """A fitted estimator, with the settings that the design records."""
        estimator = cls(**{k: v for k, v in design.settings.items() if k in cls().get_params()})
        estimator.design_ = design
        return estimator

    @property
    def shape_(self) -> tuple[int, int]:
        """The images' height and width."""
        size = self.design_.front_end
        return (
            (size.height, size.width) if isinstance(size, Pixels) else (1, len(self.design_.inputs))
        )

    def _rows(self, images: ArrayLike) -> Floats:
        check_is_fitted(self, "design_")
        stack, (height, width) = as_images(images), self.shape_
        Pixels(height=height, width=width).check(stack.shape, "an image")
        return stack.reshape(len(stack), -1)

    def _outputs(self, images: ArrayLike, on: Backend | None) -> Ints:
        rows = self._rows(images)
        return self.design_.predict(rows, on).astype(np.int64)

    def _keep_design(self, core: PllCore, size: Pixels, outputs: list[str], **notes: Any) -> Self:
        settings = {name: np.asarray(value).tolist() for name, value in self.get_params().items()}
        self.design_ = Design(
            inputs=[Channel(name=f"pixel{j}", **GREY) for j in range(core.pixels)],
            outputs=[Channel(name=name, offset=0, step=1) for name in outputs],
            settings=settings | notes,
            front_end=size,
            core=core,
        )
        return self


def as_images(images: ArrayLike) -> Floats:
    """One image or several as (count, height, width), with greys in 0..1."""
    try:
        stack = np.asarray(images, float)
    except ValueError:
        raise InputError("the images must be arrays of numbers, all of one size") from None
    if stack.ndim not in (2, 3) or not stack.size:
        raise InputError(
            f"images must be (count, height, width) or (height, width), not {stack.shape}"
        )
    # Noise may well carry a grey a little beyond the ends, and it then saturates.
    check_range("a grey level, where black is 0 and white is 1,", stack, -2, 3)
    return stack.clip(0, 1).reshape(-1, *stack.shape[-2:])
