"""The component that implements each engine."""

from collections.abc import Callable
from typing import Any

from bitpond.model import Core, Engine, engine_of
from bitpond.model.engines.conditioned import Conditioned
from bitpond.model.engines.dense import SerialDense
from bitpond.model.engines.detector import SerialDetector
from bitpond.model.engines.frame import FrameClassifier
from bitpond.model.engines.parallel.engine import ParallelForecaster
from bitpond.model.engines.pll import SerialPllMatcher, SerialPllMemory
from bitpond.model.engines.serial import SerialForecaster, SerialPooled
from bitpond.model.engines.spotter import SerialSpotter

from .core import CoreHardware
from .dense import DenseHardware
from .engines.conditioned import ConditionedHardware
from .engines.detector import DetectorHardware
from .engines.forecaster import ForecasterHardware
from .engines.frame import FrameHardware
from .engines.parallel.forecaster import ParallelHardware
from .engines.pooled import PooledHardware
from .engines.spotter import SpotterHardware
from .pll.matcher import PllMatcherHardware
from .pll.memory import PllMemoryHardware

COMPONENTS: dict[type[Engine[Any]], Callable[[Any], CoreHardware]] = {
    SerialForecaster: ForecasterHardware,
    ParallelForecaster: ParallelHardware,
    SerialPooled: PooledHardware,
    FrameClassifier: FrameHardware,
    SerialDetector: DetectorHardware,
    SerialDense: DenseHardware,
    SerialPllMemory: PllMemoryHardware,
    SerialPllMatcher: PllMatcherHardware,
}


def hardware(core: Core, lanes: int | None = None) -> CoreHardware:
    """The Amaranth component for a core, with `lanes` of its datapath side by side."""
    return component(engine_of(core, lanes))


def component(engine: Engine[Any]) -> CoreHardware:
    """The Amaranth component that an engine is."""
    if isinstance(engine, Conditioned):
        return ConditionedHardware(engine, component(engine.bare))
    if isinstance(engine, SerialSpotter):
        return SpotterHardware(engine, component(engine.classifier))
    return COMPONENTS[type(engine)](engine)
