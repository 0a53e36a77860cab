"""Design specs, the bit-exact integer model, the design file and the link protocol."""

from .base.errors import (
    BitpondError,
    ClippingWarning,
    InputError,
    LinkError,
    MissingExtra,
    ToolError,
)
from .core.classifier import Classifier
from .core.delay_classifier import DelayClassifier
from .core.forecaster import Forecaster, Gate, Lms, Readout
from .core.ports import Backend, Mark, Ports, Trace
from .core.spec import Core
from .delay.spec import DelayLoop
from .dense.spec import Dense
from .design import Channel, Design
from .front_end import Cochlea, Columns, Pixels
from .network.arithmetic import Fixed, Stochastic
from .network.matrices import from_matrices, spectral_radius
from .network.spec import Reservoir
from .pll.matcher import PllMatcherCore
from .pll.memory import PllMemoryCore
from .stdp.spec import Stdp, Synapse

__all__ = [
    "Backend",
    "BitpondError",
    "Channel",
    "Classifier",
    "ClippingWarning",
    "Cochlea",
    "Columns",
    "Core",
    "DelayClassifier",
    "DelayLoop",
    "Dense",
    "Design",
    "Fixed",
    "Forecaster",
    "Gate",
    "InputError",
    "LinkError",
    "Lms",
    "Mark",
    "MissingExtra",
    "Pixels",
    "PllMatcherCore",
    "PllMemoryCore",
    "Ports",
    "Readout",
    "Reservoir",
    "Stdp",
    "Stochastic",
    "Synapse",
    "ToolError",
    "Trace",
    "from_matrices",
    "spectral_radius",
]
