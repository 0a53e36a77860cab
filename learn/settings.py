"""What training is asked for, as typed values. The estimators make them from their keywords."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from bitpond.model import InputError, Stdp
from bitpond.model.base.spec import Floats, check_count
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.spec import MAX_NEURONS

Progress: TypeAlias = Callable[[float], None]
"""Is told the share of the work that is done."""

SEARCH_NEURONS = 400
"""Settings are tried on a reservoir of at most this size."""


@dataclass(frozen=True)
class Matrices:
    """A user's own weights: (neurons, neurons), (neurons, channels), and the biases."""

    recurrent: Floats
    inputs: Floats
    biases: ArrayLike


@dataclass(frozen=True)
class Wiring:
    """How an echo state network is drawn or given, and adapted to its input."""

    topology: str = "random"
    matrices: Matrices | None = None
    spectral_radius: float = 0.9
    input_scaling: float | Floats = 1.0
    bias_scaling: float = 0.5
    leak: float = 1.0
    activation: str = "tanh"
    decorrelate: bool = False
    intrinsic_plasticity: bool = False


@dataclass(frozen=True)
class NetworkSettings:
    """A network of neurons. With no `wiring` it is grown; with no `embedding` that is chosen.

    A grown one has at most so many `products`. If it `narrows`, its width is only an upper bound.
    """

    arithmetic: Arithmetic
    neurons: int
    fan_in: int = 3
    embedding: int | None = None
    wiring: Wiring | None = None
    products: int | None = None
    narrows: bool = False

    def depth(self, channels: int) -> int:
        """The steps of delay line that were asked for, if they leave room for other neurons."""
        depth = self.embedding or 0
        check_count("embedding", depth, 0, MAX_NEURONS)
        if depth * channels >= self.neurons:
            raise InputError(
                f"an embedding of {depth} steps takes {depth * channels} delay neurons, "
                f"and n_neurons is only {self.neurons}"
            )
        return depth


@dataclass(frozen=True)
class LoopSettings:
    """A delay loop. `dynamics` has the constants that the user set; the task picks the others."""

    neurons: int
    width: int
    fan_in: int = 3
    input_scaling: float = 1.0
    bias_scaling: float = 0.5
    dynamics: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadoutSettings:
    """A forecaster's readout, with `headroom` bits spare. With no `penalty`, that is chosen."""

    penalty: float | None = None
    headroom: int = 0
    experts: int = 1
    slow_features: int | None = None
    few_digits: bool = False


@dataclass(frozen=True)
class ForecasterSettings:
    """All that shapes a forecaster's reservoir and readout.

    If `forecasts_inputs`, the targets' past is among the inputs, so no output is fed back.
    If `trending`, some inputs are differenced.
    """

    reservoir: NetworkSettings | LoopSettings
    readout: ReadoutSettings = ReadoutSettings()
    stdp: Stdp | None = None
    forecasts_inputs: bool = False
    trending: bool = False
    parallel: bool = False


@dataclass(frozen=True)
class PooledSettings:
    """All that shapes a core that pools its states. The `searched` settings were left open.

    `reject` is the share of known examples that may be answered with "none of these".
    """

    reservoir: NetworkSettings | LoopSettings
    segments: int | None = None
    searched: frozenset[str] = frozenset()
    reject: float = 0.0
