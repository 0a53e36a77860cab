"""Design specs, the bit-exact integer model, the design file and the link protocol."""

from .arithmetic import Fixed, Stochastic
from .classifier import Classifier
from .core import Core
from .design import Channel, Design
from .errors import BitpondError, ClippingWarning, InputError, LinkError, ToolError
from .forecaster import Forecaster, Readout
from .matrices import from_matrices, spectral_radius
from .ports import Backend, Mark, Ports, Trace
from .reservoir import Reservoir

__all__ = [
    "Backend",
    "BitpondError",
    "Channel",
    "Classifier",
    "ClippingWarning",
    "Core",
    "Design",
    "Fixed",
    "Forecaster",
    "InputError",
    "LinkError",
    "Mark",
    "Ports",
    "Readout",
    "Reservoir",
    "Stochastic",
    "ToolError",
    "Trace",
    "from_matrices",
    "spectral_radius",
]
