"""`PLLMatcher`: from an image and a tolerance to pairs of phase-locked loops."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import Backend, InputError, Pixels
from bitpond.model.base.spec import Floats, Ints, check_choice, check_count, check_range
from bitpond.model.pll import matcher as pll_matcher
from bitpond.model.pll.matcher import PULL, PllMatcherCore
from bitpond.model.pll.spec import DETECTOR_SHIFT, MAX_STEPS, TABLE_BITS

from .base import GREY, PllEstimator, as_images

COUPLINGS = tuple(2.0**-n for n in range(7))


@dataclass(frozen=True)
class Match:
    """For each image: the verdict, how many pairs failed to lock, and a map of their pixels."""

    accepted: np.ndarray
    failed_pairs: Ints
    failures: np.ndarray


class PLLMatcher(PllEstimator):
    """Accepts images whose greys are within a tolerance of one pattern's. See docs/pll.md."""

    core_type = PllMatcherCore

    def __init__(
        self,
        tolerance: float = 0.2,
        max_failures: int = 0,
        coupling: float = 1 / 32,
        steps: int = 192,
    ) -> None:
        self.tolerance, self.max_failures = tolerance, max_failures
        self.coupling, self.steps = coupling, steps

    def fit(self, pattern: ArrayLike, y: Any = None) -> Self:
        """Store the pattern, and set the weights for the tolerance."""
        check_range("the tolerance", self.tolerance, 0.01, 1)
        check_choice("coupling", self.coupling, COUPLINGS)
        check_count("steps", self.steps, 8, MAX_STEPS)
        check_count("max_failures", self.max_failures, 0, 2**31)
        image, *others = as_images(pattern)
        if others:
            raise InputError(f"a matcher holds one pattern, not {len(others) + 1}")
        size = Pixels(height=image.shape[0], width=image.shape[1])
        # The largest pull that the master exerts must equal the detuning at the tolerance.
        hold = PULL * (2 ** (TABLE_BITS - 1) - 1) / 2**DETECTOR_SHIFT
        core = PllMatcherCore(
            pattern=np.rint((image.ravel() - GREY["offset"]) / GREY["step"]).astype(int),
            gain=int(2 * hold * GREY["step"] / self.tolerance * 2**pll_matcher.GAIN_FRACTION),
            coupling_shift=COUPLINGS.index(self.coupling),
            max_failures=self.max_failures,
            steps=self.steps,
        )
        return self._keep_design(
            core, size, [*(f"pair{k}" for k in range(core.pairs)), *pll_matcher.VERDICT]
        )

    @property
    def pattern_(self) -> Floats:
        """The pattern as stored."""
        core: Any = self.design_.core
        return (GREY["offset"] + GREY["step"] * core.pattern).reshape(self.shape_)

    def inspect(self, images: ArrayLike, *, on: Backend | None = None) -> Match:
        """Let each image lock. `on` is a simulation or a board to use."""
        outputs = self._outputs(images, on)
        pixels = outputs.repeat(2, axis=1)[:, : len(self.design_.inputs)]
        return Match(outputs[:, -1] == 1, outputs[:, -2], pixels.reshape(-1, *self.shape_) == 1)

    def predict(self, images: ArrayLike, *, on: Backend | None = None) -> np.ndarray:
        """Whether each image is accepted."""
        return self.inspect(images, on=on).accepted
