"""Users' labels, checked and numbered."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from bitpond.model import InputError
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.core.pooled import MAX_CLASSES


class Labels(NamedTuple):
    """The `classes`, each label's number among them, and each class's weight."""

    classes: np.ndarray
    numbers: Ints
    weights: Floats

    def names(self, rejecting: bool) -> list[Any]:
        """What a design may answer. "None of these" is "none" or -1, unless that is a class."""
        names: list[Any] = self.classes.tolist()
        if not rejecting:
            return names
        if not isinstance(names[0], str):
            return [*names, min(-1, min(names) - 1)]
        return [*names, next(n for n in ("none" + "_" * k for k in range(257)) if n not in names)]


def as_labels(y: Any, class_weight: Any) -> Labels:
    """Labels, checked. The weights have a mean of 1 over them."""
    if y is None:
        raise InputError("a classifier requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    check_classification_targets(y)
    classes, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise InputError("the labels name only one class, and a classifier needs two or more")
    check_range("the number of classes", len(classes), 2, MAX_CLASSES)
    if isinstance(class_weight, dict):
        names = {key: n for n, name in enumerate(classes.tolist()) for key in (name, str(name))}
        if unknown := [key for key in class_weight if key not in names]:
            raise InputError(f"class_weight names {unknown[0]!r}, which is not a class")
        weights = np.ones(len(classes))
        weights[[names[key] for key in class_weight]] = list(class_weight.values())
        check_range("a class's weight", weights, 1e-9, 1e9)
    elif class_weight in (None, "balanced"):
        weights = 1 / counts if class_weight else np.ones(len(classes))
    else:
        raise InputError(f"class_weight must be 'balanced' or a dict, not {class_weight!r}")
    return Labels(classes, numbers, weights / weights[numbers].mean())
