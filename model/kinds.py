"""The kinds of core: for each, its model and the engines that can run it."""

from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import Field

from .base.errors import InputError
from .base.spec import check_choice
from .core.backend import Backend
from .core.classifier import Classifier, SequenceRegressor
from .core.forecaster import Forecaster
from .core.labeller import Labeller
from .core.reservoir_core import ReservoirCore
from .core.spec import Core
from .core.spotter import Spotter
from .dense.spec import Dense
from .engines.conditioned import Conditioned
from .engines.dense import SerialDense
from .engines.detector import SerialDetector
from .engines.engine import Engine
from .engines.frame import FrameClassifier
from .engines.parallel.engine import ParallelForecaster
from .engines.pll import SerialPllMatcher, SerialPllMemory
from .engines.serial import SerialForecaster, SerialPooled
from .engines.spotter import SerialSpotter
from .novelty.spec import Detector
from .pll.matcher import PllMatcherCore
from .pll.memory import PllMemoryCore

ENGINES = ("serial", "parallel")


class Kind(NamedTuple):
    """The `model` is named, and loaded when it is needed, because Numba is slow to import."""

    model: str
    engines: list[type[Engine[Any]]]


KINDS: dict[type[Core], Kind] = {
    Forecaster: Kind("core.kernel:ForecasterModel", [SerialForecaster, ParallelForecaster]),
    Classifier: Kind("core.pooled_kernel:SequenceModel", [FrameClassifier, SerialPooled]),
    SequenceRegressor: Kind("core.pooled_kernel:SequenceModel", [SerialPooled]),
    Labeller: Kind("core.pooled_kernel:LabellerModel", [SerialPooled]),
    Spotter: Kind("core.spotter_model:SpotterModel", [SerialSpotter]),
    Detector: Kind("novelty.kernel:DetectorModel", [SerialDetector]),
    Dense: Kind("dense.kernel:DenseModel", [SerialDense]),
    PllMemoryCore: Kind("pll.kernel:PllMemoryModel", [SerialPllMemory]),
    PllMatcherCore: Kind("pll.kernel:PllMatcherModel", [SerialPllMatcher]),
}
AnyCore: TypeAlias = Annotated[
    Forecaster
    | Classifier
    | SequenceRegressor
    | Labeller
    | Spotter
    | Detector
    | Dense
    | PllMemoryCore
    | PllMatcherCore,
    Field(discriminator="kind"),
]


def model_of(core: Core) -> Backend:
    """A core's bit-exact model, fresh from reset."""
    conditioned = isinstance(core, ReservoirCore) and core.conditioning
    name = "core.conditioned:ConditionedModel" if conditioned else KINDS[type(core)].model
    return resolve_name(f"{__package__}.{name}")(core)


def engines_of(core: Core) -> list[Engine[Any]]:
    """The engines that can run a core, with their usual lanes."""
    if isinstance(core, ReservoirCore) and core.conditioning:
        return [Conditioned(core, bare) for bare in engines_of(core.bare)]
    return [engine(core) for engine in KINDS[type(core)].engines if engine.runs(core)]


def engine_of(
    core: Core, lanes: int | None = None, name: str = "serial", samples_per_clock: int = 1
) -> Engine[Any]:
    """The first engine of a name that can run a core, with so many lanes or its usual number."""
    check_choice("the engine", name, ENGINES)
    if not (engine := next((e for e in engines_of(core) if e.name == name), None)):
        raise InputError(f"the {name} engine runs only forecasters that do not learn on the chip")
    engine = engine if samples_per_clock == 1 else engine.abreast(samples_per_clock)
    return engine if lanes is None else engine.with_lanes(lanes)


Core.model_of = model_of
