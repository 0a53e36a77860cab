"""Design specs, the bit-exact integer model, the design file and the link protocol."""

from .base.errors import (
    BitpondError,
    ClippingWarning,
    InputError,
    LinkError,
    MissingExtra,
    ToolError,
    WildValueWarning,
)
from .core.backend import Backend
from .core.classifier import Classifier, SequenceRegressor
from .core.forecaster import Forecaster
from .core.labeller import Labeller
from .core.spec import Core
from .core.spotter import Spotter
from .delay.spec import DelayLoop
from .dense.spec import Dense
from .design import Channel, Design
from .engines.engine import Engine
from .front_end import Cochlea, Columns, Microphone, Pixels
from .kinds import engine_of
from .network.arithmetic import Fixed, Stochastic
from .network.matrices import from_matrices, spectral_radius
from .network.spec import Reservoir
from .novelty.spec import Alarm, Detector, Monitor
from .pll.matcher import PllMatcherCore
from .pll.memory import PllMemoryCore
from .ports import Mark, Meaning, Ports, Trace
from .readout.spec import Gate, Lms, Readout
from .roles import Roles
from .stages.conditioning import Codes, Decimation, Limits
from .stages.sound.spec import FilterBank, WordFinder
from .stdp.spec import Stdp
from .stdp.synapse import Synapse

DelayClassifier = Classifier
"""A classifier whose reservoir is a `DelayLoop`."""

__all__ = [
    "Alarm",
    "Backend",
    "BitpondError",
    "Channel",
    "Classifier",
    "ClippingWarning",
    "Cochlea",
    "Codes",
    "Columns",
    "Core",
    "Decimation",
    "DelayClassifier",
    "DelayLoop",
    "Dense",
    "Design",
    "Detector",
    "Engine",
    "FilterBank",
    "Fixed",
    "Forecaster",
    "Gate",
    "InputError",
    "Labeller",
    "Limits",
    "LinkError",
    "Lms",
    "Mark",
    "Meaning",
    "Microphone",
    "MissingExtra",
    "Monitor",
    "Pixels",
    "PllMatcherCore",
    "PllMemoryCore",
    "Ports",
    "Readout",
    "Reservoir",
    "Roles",
    "SequenceRegressor",
    "Spotter",
    "Stdp",
    "Stochastic",
    "Synapse",
    "ToolError",
    "Trace",
    "WildValueWarning",
    "WordFinder",
    "engine_of",
    "from_matrices",
    "spectral_radius",
]
