"""Training on the host: estimators in scikit-learn's style, and benchmark signals."""

from pathlib import Path

from bitpond.model import Design

from .base import ReservoirEstimator
from .baselines import nmse
from .classifier import ReservoirClassifier
from .datasets import mackey_glass, narma10
from .regressor import ReservoirRegressor
from .transformer import ReservoirTransformer

__all__ = [
    "ReservoirClassifier",
    "ReservoirRegressor",
    "ReservoirTransformer",
    "load",
    "mackey_glass",
    "narma10",
    "nmse",
]


def load(path: Path | str) -> ReservoirEstimator:
    """The fitted estimator for a design file."""
    design = Design.load(path)
    if design.settings.get("estimator") == ReservoirTransformer.__name__:
        return ReservoirTransformer.from_design(design)
    return (ReservoirClassifier if design.labels else ReservoirRegressor).from_design(design)
