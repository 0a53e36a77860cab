"""The kinds of core: for each, its model and the engines that can run it."""

from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import Field

from .core.backend import Backend
from .core.classifier import Classifier
from .core.forecaster import Forecaster
from .core.reservoir_core import ReservoirCore
from .core.spec import Core
from .dense.spec import Dense
from .engines.conditioned import Conditioned
from .engines.dense import SerialDense
from .engines.engine import Engine
from .engines.frame import FrameClassifier
from .engines.pll import SerialPllMatcher, SerialPllMemory
from .engines.serial import SerialClassifier, SerialForecaster
from .pll.matcher import PllMatcherCore
from .pll.memory import PllMemoryCore


class Kind(NamedTuple):
    """The `model` is named, and loaded when it is needed, because Numba is slow to import."""

    model: str
    engines: list[type[Engine[Any]]]


KINDS: dict[type[Core], Kind] = {
    Forecaster: Kind("core.kernel:ForecasterModel", [SerialForecaster]),
    Classifier: Kind("core.kernel:ClassifierModel", [FrameClassifier, SerialClassifier]),
    Dense: Kind("dense.kernel:DenseModel", [SerialDense]),
    PllMemoryCore: Kind("pll.kernel:PllMemoryModel", [SerialPllMemory]),
    PllMatcherCore: Kind("pll.kernel:PllMatcherModel", [SerialPllMatcher]),
}
AnyCore: TypeAlias = Annotated[
    Forecaster | Classifier | Dense | PllMemoryCore | PllMatcherCore, Field(discriminator="kind")
]


def model_of(core: Core) -> Backend:
    """A core's bit-exact model, fresh from reset."""
    conditioned = isinstance(core, ReservoirCore) and core.conditioning
    name = "core.conditioned:ConditionedModel" if conditioned else KINDS[type(core)].model
    return resolve_name(f"{__package__}.{name}")(core)


def engine_of(core: Core, lanes: int | None = None) -> Engine[Any]:
    """The first engine that can run a core, with so many lanes or its usual number."""
    if isinstance(core, ReservoirCore) and core.conditioning:
        return Conditioned(core, engine_of(core.bare, lanes))
    return next(engine for engine in KINDS[type(core)].engines if engine.runs(core))(core, lanes)


Core.model_of = model_of
