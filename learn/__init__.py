"""Training on the host: estimators in scikit-learn's style, and benchmark signals."""

from pathlib import Path
from typing import Any

from bitpond.model import Design, InputError

from .baselines import nmse
from .datasets import mackey_glass, narma10
from .diagnostics.diagnosis import diagnose
from .diagnostics.memory import memory_capacity
from .estimators.classifier import ReservoirClassifier
from .estimators.detector import ReservoirDetector
from .estimators.evolution import evolve
from .estimators.labeller import ReservoirLabeller
from .estimators.regressor import ReservoirRegressor
from .estimators.spotter import ReservoirSpotter
from .estimators.transformer import ReservoirTransformer
from .pll.matcher import PLLMatcher
from .pll.memory import PLLMemory

__all__ = [
    "PLLMatcher",
    "PLLMemory",
    "ReservoirClassifier",
    "ReservoirDetector",
    "ReservoirLabeller",
    "ReservoirRegressor",
    "ReservoirSpotter",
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
    if design.settings.get("estimator") == ReservoirTransformer.__name__:
        return ReservoirTransformer.from_design(design)
    for estimator in (
        ReservoirRegressor,
        ReservoirClassifier,
        ReservoirSpotter,
        ReservoirLabeller,
        ReservoirDetector,
        PLLMemory,
        PLLMatcher,
    ):
        if isinstance(design.core, estimator.core_type):
            return estimator.from_design(design)
    raise InputError(f"a {design.core.kind} design has no estimator: use `Design.load`")
