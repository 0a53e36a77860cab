"""`ReservoirTransformer`: a reservoir's states as features for any other estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from bitpond.model import Channel, Design

from .base import ReservoirEstimator
from .wiring import unread


class ReservoirTransformer(ClassNamePrefixFeaturesOutMixin, ReservoirEstimator):  # type: ignore[misc]
    """A randomly wired reservoir, or one from the user's matrices, with no trained readout.

    `fit` only chooses the inputs' scaling. docs/python.md lists the settings.
    """

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int = 16,
        fan_in: int = 3,
        embedding: int = 0,
        spectral_radius: float = 0.9,
        input_scaling: float = 1.0,
        bias_scaling: float = 0.5,
        leak: float = 1.0,
        activation: str = "tanh",
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Scale the inputs and wire the reservoir. `y` is ignored."""
        inputs = self._input_channels(np.concatenate(self._signals(X, fitting=True)))
        channels = len(inputs)
        reservoir = self._echo_state_network(
            self._rng(), channels, self._depth(self.embedding, channels)
        )
        self.design_ = Design(
            inputs=inputs,
            outputs=[Channel(name="unused", offset=0, step=1)],
            settings=self._settings(channels),
            core=unread(reservoir),
        )
        return self

    @property
    def _n_features_out(self) -> int:
        return self._core.reservoir.neurons
