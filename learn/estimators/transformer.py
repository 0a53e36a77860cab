"""`ReservoirTransformer`: a reservoir's states as features for any other estimator."""

from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin

from bitpond.learn.delay.loop import random_loop
from bitpond.learn.network.echo_state import echo_state_network
from bitpond.learn.network.wiring import unread
from bitpond.learn.pooled.features import joined
from bitpond.learn.settings import LoopSettings
from bitpond.model import Channel, InputError
from bitpond.model.base.signals import is_complex

from .base import ReservoirEstimator
from .keywords import reservoir_settings


class ReservoirTransformer(ClassNamePrefixFeaturesOutMixin, ReservoirEstimator):  # type: ignore[misc]
    """A randomly wired reservoir, or one from the user's matrices, with no trained readout.

    `fit` chooses the inputs' scaling, and adapts the reservoir to them if asked to. docs/python.md
    lists the settings.
    """

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int | None = None,
        fan_in: int = 3,
        embedding: int = 0,
        spectral_radius: float = 0.9,
        input_scaling: float = 1.0,
        bias_scaling: float = 0.5,
        leak: float = 1.0,
        activation: str = "tanh",
        wiring: str = "random",
        keep_wild: bool = False,
        stream_noise: bool = False,
        intrinsic_plasticity: bool = False,
        decorrelate: bool = False,
        beta: float | None = None,
        phi0: float | None = None,
        tau: float | None = None,
        theta: float | None = None,
        delay_frames: int | None = None,
        mismatch: int | None = None,
        difference: int | None = None,
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Scale the inputs and wire the reservoir. `y` is ignored."""
        settings = reservoir_settings(self._keywords(), loop_width=12, can_grow=False)
        sequences = self._signals(X, fitting=True)
        if is_complex(X):
            raise InputError("Complex data not supported: give I and Q as two real columns")
        intake, words = self._words(sequences)
        (rows, marks), channels, rng = joined(words), len(intake.channels), self._rng()
        reservoir: Any
        if isinstance(settings, LoopSettings):
            reservoir = random_loop(settings, rows, rng)
        else:
            reservoir = echo_state_network(settings, rows, marks, settings.depth(channels), rng)
        self.design_ = intake.design(
            outputs=[Channel(name="unused", offset=0, step=1)],
            settings=self._settings(channels),
            core=unread(reservoir),
        )
        return self

    @property
    def _n_features_out(self) -> int:
        return self._core.reservoir.neurons
