"""`PLLMemory` and `PLLMatcher`: from stored images to networks of phase-locked loops."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bitpond.model import Backend, Channel, Design, InputError, Pixels, pll_matcher, pll_memory
from bitpond.model.pll import DETECTOR_SHIFT, MAX_STEPS, RADIAN, TABLE_BITS, UNIT_GAIN, PllCore
from bitpond.model.pll_matcher import PULL, PllMatcherCore
from bitpond.model.pll_memory import MAX_PATTERNS, PllMemoryCore, overlap_shift
from bitpond.model.spec import Floats, Ints, check_choice, check_range, signed_range

from .base import check_count

GREY = {"offset": 32768 / 65535, "step": 1 / 65535}
RULES = {"projection": 0.15, "hebb": 0.0}
"""Each rule's usual second harmonic."""
LOOP_GAIN = 2.0
"""Radians a step at the strongest pull that a stored pattern exerts. Above 6 a loop is unstable."""
COUPLINGS = tuple(2.0**-n for n in range(7))


@dataclass(frozen=True)
class Recall:
    """The image that each input settled to, with its `nearest` pattern and how far off that is.

    Its `status` is "stored", "spurious" or, if it was still moving after `max_steps`, "unsettled".
    """

    images: Floats
    status: np.ndarray
    nearest: Ints
    differing_pixels: Ints
    steps: Ints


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
        stack, (height, width) = _stack(images), self.shape_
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


class PLLMemory(PllEstimator):
    """Recalls black-and-white patterns from noisy copies. docs/pll.md describes the settings."""

    def __init__(
        self, rule: str = "projection", harmonic: float | None = None, max_steps: int = 300
    ) -> None:
        self.rule, self.harmonic, self.max_steps = rule, harmonic, max_steps

    def fit(self, patterns: ArrayLike, names: list[str] | None = None) -> Self:
        """Store patterns, in which greys from 0.5 count as white."""
        check_choice("rule", self.rule, RULES)
        check_count("max_steps", self.max_steps, 8, MAX_STEPS)
        harmonic = RULES[self.rule] if self.harmonic is None else self.harmonic
        check_range("harmonic", harmonic, 0, 1)
        stack = _stack(patterns)
        size = Pixels(height=stack.shape[1], width=stack.shape[2])
        check_range("the number of patterns", len(stack), 1, MAX_PATTERNS)
        names = (
            [f"pattern {p}" for p in range(len(stack))] if names is None else list(map(str, names))
        )
        check_range("the number of names", len(names), len(stack), len(stack))
        whites = stack.reshape(len(stack), -1) >= 0.5
        signs = 2.0 * whites - 1
        overlaps = signs @ signs.T
        if (twins := np.argwhere(np.triu(np.abs(overlaps) == size.channels, 1))).size:
            first, second = (names[p] for p in twins[0])
            raise InputError(f"in black and white, {second} equals {first} or its negative")

        hebb = np.eye(len(signs)) / size.channels
        couplings = hebb if self.rule == "hebb" else np.linalg.pinv(overlaps, 1e-9, hermitian=True)
        gain = LOOP_GAIN / np.abs(overlaps @ couplings @ signs).max()
        couplings *= gain * UNIT_GAIN * 2.0 ** (overlap_shift(size.channels) - TABLE_BITS + 1)
        shift = int(np.clip(np.log2(signed_range(16)[1] / np.abs(couplings).max()), 0, 30))
        core = PllMemoryCore(
            patterns=whites,
            couplings=np.rint(couplings * 2**shift).astype(int),
            shift=shift,
            harmonic=round(2 * harmonic * gain * UNIT_GAIN),
            steps=self.max_steps,
        )
        outputs = [*(f"pixel{j}" for j in range(core.pixels)), *pll_memory.VERDICT]
        self._keep_design(core, size, outputs, names=names)
        if lost := np.flatnonzero(self.predict(self.patterns_) != range(len(names))).tolist():
            listed = ", ".join(names[p] for p in lost)
            warnings.warn(f"the network does not hold {listed}, even with no noise", stacklevel=2)
        return self

    @property
    def names_(self) -> list[str]:
        """What the patterns are called."""
        names, count = self.design_.settings.get("names"), len(self.patterns_)
        return list(
            map(str, names if isinstance(names, list) and len(names) == count else range(count))
        )

    @property
    def patterns_(self) -> Floats:
        """The patterns as stored."""
        core: Any = self.design_.core
        return core.patterns.reshape(-1, *self.shape_).astype(float)

    def identify(self, images: ArrayLike, *, on: Backend | None = None) -> Recall:
        """Let each image settle, and say what it became. `on` is a simulation or a board to use."""
        pixels, verdicts = np.split(self._outputs(images, on), [-len(pll_memory.VERDICT)], axis=1)
        nearest, differing, steps, settled = verdicts.T
        status = np.where(settled, np.where(differing, "spurious", "stored"), "unsettled")
        return Recall(
            pixels.reshape(-1, *self.shape_).astype(float), status, nearest, differing, steps
        )

    def recall(self, images: ArrayLike, *, on: Backend | None = None) -> Floats:
        """The images that these settle to, in the same shape."""
        return self.identify(images, on=on).images.reshape(np.shape(images))

    def predict(self, images: ArrayLike, *, on: Backend | None = None) -> Ints:
        """The number of the stored pattern that each image settles to, or -1."""
        found = self.identify(images, on=on)
        return np.where(found.status == "stored", found.nearest, -1)


class PLLMatcher(PllEstimator):
    """Accepts images whose greys are within a tolerance of one pattern's. See docs/pll.md."""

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
        image, *others = _stack(pattern)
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

    def inspect(self, images: ArrayLike, *, on: Backend | None = None) -> "Match":
        """Let each image lock. `on` is a simulation or a board to use."""
        outputs = self._outputs(images, on)
        pixels = outputs.repeat(2, axis=1)[:, : len(self.design_.inputs)]
        return Match(outputs[:, -1] == 1, outputs[:, -2], pixels.reshape(-1, *self.shape_) == 1)

    def predict(self, images: ArrayLike, *, on: Backend | None = None) -> np.ndarray:
        """Whether each image is accepted."""
        return self.inspect(images, on=on).accepted


@dataclass(frozen=True)
class Match:
    """For each image: the verdict, how many pairs failed to lock, and a map of their pixels."""

    accepted: np.ndarray
    failed_pairs: Ints
    failures: np.ndarray


def _stack(images: ArrayLike) -> Floats:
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
