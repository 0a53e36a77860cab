"""`PLLMemory`: from images to an associative memory of phase-locked loops."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import Backend, InputError, Pixels
from bitpond.model.base.spec import (
    Floats,
    Ints,
    check_choice,
    check_count,
    check_range,
    signed_range,
)
from bitpond.model.pll import memory as pll_memory
from bitpond.model.pll.memory import MAX_PATTERNS, PllMemoryCore, overlap_shift
from bitpond.model.pll.spec import MAX_STEPS, TABLE_BITS, UNIT_GAIN

from .base import PllEstimator, as_images

RULES = {"projection": 0.15, "hebb": 0.0}
"""Each rule's usual second harmonic."""
LOOP_GAIN = 2.0
"""Radians a step at the strongest pull that a stored pattern exerts. Above 6 a loop is unstable."""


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


class PLLMemory(PllEstimator):
    """Recalls black-and-white patterns from noisy copies. docs/pll.md describes the settings."""

    core_type = PllMemoryCore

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
        stack = as_images(patterns)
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
