"""From a data set to a scored design."""

from .training import retrain, train

__all__ = ["retrain", "train"]
