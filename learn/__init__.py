"""Training on the host: estimators in scikit-learn's style, and benchmark signals."""

from pathlib import Path
from typing import Any

from bitpond.model import Design, InputError

from .baselines import nmse
from .classifier import ReservoirClassifier
from .datasets import mackey_glass, narma10
from .diagnosis import diagnose
from .evolution import evolve
from .memory import memory_capacity
from .pll import PLLMatcher, PLLMemory
from .regressor import ReservoirRegressor
from .transformer import ReservoirTransformer

__all__ = [
    "PLLMatcher",
    "PLLMemory",
    "ReservoirClassifier",
    "ReservoirRegressor",
    "ReservoirTransformer",
    "diagnose",
    "estimator_of",
    "evolve",
    "load",
    "mackey_glass",
    "memory_capacity",
    "narma10",
    "nmse",
]


def load(path: Path | str) -> Any:
    """The fitted estimator for a design file."""
    return estimator_of(Design.load(path))


def estimator_of(design: Design) -> Any:
    """The fitted estimator for a design."""
    if design.core.kind == "dense":
        raise InputError("a dense layer has no estimator: use `Design.load`")
    if design.core.kind in ("pll_memory", "pll_matcher"):
        return (PLLMemory if design.core.kind == "pll_memory" else PLLMatcher).from_design(design)
    if design.settings.get("estimator") == ReservoirTransformer.__name__:
        return ReservoirTransformer.from_design(design)
    return (ReservoirClassifier if design.labels else ReservoirRegressor).from_design(design)
