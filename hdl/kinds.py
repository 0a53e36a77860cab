"""The hardware for each kind of core."""

from collections.abc import Callable
from typing import Any

from bitpond.model import (
    Classifier,
    Core,
    DelayClassifier,
    Dense,
    Forecaster,
    PllMatcherCore,
    PllMemoryCore,
)

from .classifier import ClassifierHardware
from .core import CoreHardware
from .delay_classifier import DelayClassifierHardware
from .dense import DenseHardware
from .forecaster import ForecasterHardware
from .pll_matcher import PllMatcherHardware
from .pll_memory import PllMemoryHardware

_HARDWARE: dict[type[Core], Callable[[Any, int], CoreHardware]] = {
    Forecaster: ForecasterHardware,
    DelayClassifier: DelayClassifierHardware,
    PllMemoryCore: PllMemoryHardware,
    PllMatcherCore: PllMatcherHardware,
    Dense: DenseHardware,
    Classifier: ClassifierHardware,
}


def hardware(core: Core, lanes: int | None = None) -> CoreHardware:
    """The Amaranth component for a core, with `lanes` of its datapath side by side."""
    return _HARDWARE[type(core)](core, core.lanes(lanes))
