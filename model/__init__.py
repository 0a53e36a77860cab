"""Design specs, the bit-exact integer model, the design file and the link protocol."""

from .arithmetic import Fixed, Stochastic
from .classifier import Classifier
from .core import Core
from .delay import DelayLoop
from .delay_classifier import DelayClassifier
from .dense import Dense
from .design import Channel, Design
from .errors import BitpondError, ClippingWarning, InputError, LinkError, MissingExtra, ToolError
from .forecaster import Forecaster, Gate, Lms, Readout
from .front_end import Cochlea, Columns, Pixels
from .matrices import from_matrices, spectral_radius
from .pll_matcher import PllMatcherCore
from .pll_memory import PllMemoryCore
from .ports import Backend, Mark, Ports, Trace
from .reservoir import Reservoir
from .stdp import Stdp, Synapse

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
