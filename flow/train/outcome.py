"""Data cut into a part to fit and a part to test on, and the scores that come of it."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bitpond.learn.stages.wild_values import WildValue
from bitpond.model import Design, WildValueWarning
from bitpond.model.base.spec import Floats

MANY_SEQUENCES = 5
BASELINE_TITLES = {
    "persistence": "repeat the last value",
    "linear": "ridge on the last 20 samples",
    "mean": "the training mean",
    "no_reservoir": "the same readout, no reservoir",
    "majority": "the commonest class",
}


@dataclass(frozen=True)
class Trained:
    """A design and its test `score`, by `measure`, beside the baselines'. Untested, it is None.

    `errors` has the RMSE of each target, for the design and for each baseline. With `seen`, the
    scored rows shaped the design. `wild` are the wild values among the scored rows.
    """

    design: Design
    measure: str
    score: float | None
    baselines: dict[str, float]
    train_size: int
    test_size: int
    test_targets: Any = None
    test_predictions: Any = None
    spectral_radius: float | None = None
    errors: dict[str, list[float]] = field(default_factory=dict)
    seen: bool = False
    wild: list[WildValue] = field(default_factory=list)

    @property
    def measure_title(self) -> str:
        """The measure's name in a sentence."""
        return "NMSE" if self.measure == "nmse" else self.measure.replace("_", " ")

    @property
    def unit(self) -> str:
        """What the sizes count."""
        if self.design.core.kind == "spotter":
            return "recordings"
        return "sequences" if self.design.core.ports.per_sequence else "rows"

    def table(self) -> dict[str, str]:
        """The design's score and then the baselines', as text, by title."""
        scores = {"this design": self.score}
        scores |= {BASELINE_TITLES[name]: score for name, score in self.baselines.items()}
        form = ".1%" if self.measure == "accuracy" else ".3g"
        return {title: f"{score:{form}}" for title, score in scores.items()}

    def rmse_table(self) -> dict[str, str]:
        """The same for each target's RMSE, in its own units."""
        titles = BASELINE_TITLES | {"design": "this design"}
        return {
            titles[name]: ", ".join(f"{e:.3g}" for e in errors[:6]) + ", ..." * (len(errors) > 6)
            for name, errors in self.errors.items()
        }

    @property
    def signals(self) -> list[str]:
        """The targets' names, with one for the two parts of a complex signal."""
        names: list[str] = []
        for channel in self.design.outputs:
            names.append(f"{names.pop()}:{channel.name}" if channel.imaginary else channel.name)
        return names

    def recalls(self) -> dict[Any, float]:
        """For each class that was tested, the share of it that was named rightly."""
        if self.measure != "accuracy" or self.score is None:
            return {}
        truth, right = self.test_targets, self.test_predictions == self.test_targets
        return {name: float(right[truth == name].mean()) for name in np.unique(truth).tolist()}

    def alarms(self) -> dict[str, Any]:
        """For a detector, the rate that it was set for, and the alarms after the hold-off."""
        if self.measure != "alarm_rate":
            return {}
        raised = np.zeros(0) if self.score is None else self.test_predictions[:, 1]
        # An answer is held for a step's rows, and is one alarm.
        count = -(-np.count_nonzero(raised) // self.design.core.ports.rows_per_step)
        stated = self.design.settings.get("false_alarm_rate")
        return {"false_alarm_rate": stated, "test_alarms": int(count)}

    def figures(self) -> dict[str, Any]:
        """The sizes and scores, by name."""
        sizes = {"train_size": self.train_size, "test_size": self.test_size}
        figures: dict[str, Any] = sizes | {
            f"test_{self.measure}": self.score,
            "baselines": self.baselines,
        }
        if self.measure == "nmse":
            rmse = {n: dict(zip(self.signals, e, strict=True)) for n, e in self.errors.items()}
            one = self.errors["design"][0] if rmse and len(self.signals) == 1 else None
            figures |= {"test_rmse": one, "rmse": rmse}
        if recalls := self.recalls():
            worst = min(recalls, key=recalls.__getitem__)
            figures["balanced_accuracy"] = float(np.mean(list(recalls.values())))
            figures |= {"worst_class": worst, "worst_class_accuracy": recalls[worst]}
        return figures | self.alarms() | {"seen_in_training": self.seen}

    @property
    def beats_baselines(self) -> bool:
        """Whether the design scores better than every trivial method."""
        sign = -1 if self.measure == "nmse" else 1
        return all(sign * (self.score or 0) > sign * other for other in self.baselines.values())


@dataclass(frozen=True)
class Split:
    """Sequences to fit and sequences to test on, with their targets or labels."""

    xs: list[Floats]
    ys: Any
    test_xs: list[Floats]
    test_ys: Any
    starts: tuple[int, ...] = field(default=(), kw_only=True)
    """Where the test sequences are the fitted ones continued, the rows from which they count."""

    def again(self, share: float) -> "Split":
        """The fitting part alone, with a share of it kept back."""
        raise NotImplementedError

    def fitted(self, estimator: Any, **options: Any) -> Any:
        """An estimator that has learnt from the fitting part, and not warned of wild values."""
        with warnings.catch_warnings(action="ignore", category=WildValueWarning):
            return self._fit(estimator, **options)

    def _fit(self, estimator: Any, **options: Any) -> Any:
        return estimator.fit(self.xs, self.ys, **options)

    def error(self, estimator: Any) -> float:
        """A fitted estimator's test NMSE, or the share of its test labels that are wrong."""
        raise NotImplementedError

    def scored(self, estimator: Any) -> Trained:
        """A fitted estimator's design, with its test score and the baselines'."""
        raise NotImplementedError
