"""The hardware for each kind of core."""

from bitpond.model import Core

from .core.classifier import ClassifierHardware
from .core.forecaster import ForecasterHardware
from .core.ports import CoreHardware
from .delay.classifier import DelayClassifierHardware
from .dense import DenseHardware
from .pll.matcher import PllMatcherHardware
from .pll.memory import PllMemoryHardware


def hardware(core: Core, lanes: int | None = None) -> CoreHardware:
    """The Amaranth component for a core, with `lanes` of its datapath side by side."""
    name = type(core).__name__.removesuffix("Core") + "Hardware"
    kinds = (
        ClassifierHardware,
        ForecasterHardware,
        DelayClassifierHardware,
        DenseHardware,
        PllMatcherHardware,
        PllMemoryHardware,
    )
    return next(k for k in kinds if k.__name__ == name)(core, core.lanes(lanes))  # type: ignore[arg-type]
