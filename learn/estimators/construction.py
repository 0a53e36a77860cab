"""From an estimator's settings to a reservoir that has seen no targets."""

from dataclasses import fields
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bitpond.learn.delay.loop import Dynamics, delay_loop, random_mask
from bitpond.learn.network.adaptation import decorrelated, intrinsic_plasticity
from bitpond.learn.network.wiring import random_reservoir
from bitpond.model import DelayLoop, Fixed, InputError, Reservoir, Stochastic, from_matrices
from bitpond.model.base.spec import Ints, check_choice
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.spec import MAX_FAN_IN, MAX_NEURONS

from .base import ReservoirEstimator, check_count

KINDS = ("stochastic", "fixed", "delay")
LOOP_SETTINGS = tuple(field.name for field in fields(Dynamics))
NETWORK_SETTINGS = (
    *("length", "wiring", "embedding", "spectral_radius", "leak", "activation", "stdp"),
    *("stream_noise", "intrinsic_plasticity", "decorrelate", "W", "W_in"),
)
MASK_ROWS = 100_000

SEARCH_NEURONS = 400
"""Settings are tried on a reservoir of at most this size."""


class Constructing(ReservoirEstimator):
    """Reads the settings that all the estimators have."""

    def _changed(self, names: tuple[str, ...]) -> list[str]:
        """Those of some settings that are not at their defaults."""
        usual, given = type(self)().get_params(), self.get_params()
        return [n for n in names if n in usual and not np.array_equal(given[n], usual[n])]

    def _check_reservoir_settings(self) -> None:
        check_choice("kind", self.kind, KINDS)
        check_count("n_neurons", self.n_neurons, 1, MAX_NEURONS)
        check_count("fan_in", self.fan_in, 1, MAX_FAN_IN)
        if self.stream_noise and self.kind != "stochastic":
            raise InputError("stream noise needs the stochastic kind")
        if unused := self._changed(NETWORK_SETTINGS if self.kind == "delay" else LOOP_SETTINGS):
            raise InputError(f"{unused[0]} does not apply to the {self.kind} kind")
        if self.kind != "delay":
            self._arithmetic()

    def _loop(
        self,
        rng: np.random.Generator,
        rows: Ints,
        *,
        input_scaling: float,
        usual_width: int,
        neurons: int | None = None,
        local: bool = False,
        longest: int = 0,
        **usual: Any,
    ) -> DelayLoop:
        """A delay loop masked for some input rows. `usual` constants yield to the settings."""
        sample, nodes = rows[:: -(-len(rows) // MASK_ROWS)], neurons or self.n_neurons
        mask = random_mask(rng, sample, nodes, self.fan_in, input_scaling, self.bias_scaling, local)
        dynamics = Dynamics(**usual | {n: getattr(self, n) for n in self._changed(LOOP_SETTINGS)})
        width = usual_width if self.width is None else self.width
        return delay_loop(dynamics, mask, rows.shape[1], width, longest)

    def _arithmetic(self) -> Arithmetic:
        if self.kind == "stochastic":
            return Stochastic(length=self.length, noisy=self.stream_noise)
        return Fixed() if self.width is None else Fixed(width=self.width)

    def _echo_state_network(
        self, rng: np.random.Generator, rows: Ints, marks: Ints, depth: int, **overrides: Any
    ) -> Reservoir:
        """A reservoir that has seen no targets, adapted to these inputs if the settings ask."""
        reservoir = self._wired(rng, rows.shape[1], depth, overrides)
        if self.decorrelate:
            reservoir = decorrelated(reservoir, rows, marks)
        if self.intrinsic_plasticity:
            reservoir = intrinsic_plasticity(reservoir, rows, marks)
        return reservoir

    def _wired(
        self, rng: np.random.Generator, channels: int, depth: int, overrides: dict[str, Any]
    ) -> Reservoir:
        """The user's own matrices if there are any, or else random weights."""
        names = ("fan_in", "spectral_radius", "input_scaling", "bias_scaling", "leak", "activation")
        arithmetic, wiring = self._arithmetic(), {n: getattr(self, n) for n in names} | overrides
        if self.W is None and self.W_in is None:
            topology = (
                "random" if getattr(self, "stdp", False) and self.wiring == "grown" else self.wiring
            )
            neurons = wiring.pop("neurons", self.n_neurons)
            return random_reservoir(
                arithmetic, channels, neurons, rng, topology, depth=depth, **wiring
            )
        if self.W is None or self.W_in is None:
            raise InputError("your own matrices must come together: give both W and W_in")
        recurrent, inputs = (m.toarray() if issparse(m) else m for m in (self.W, self.W_in))
        inputs = np.reshape(inputs, (len(inputs), -1))
        if inputs.shape[1] != channels:
            raise InputError(f"W_in has {inputs.shape[1]} columns, and X has {channels} channels")
        return from_matrices(
            arithmetic, recurrent, inputs, self.bias, wiring["leak"], wiring["activation"]
        )

    def _depth(self, embedding: int, channels: int) -> int:
        """Check that a delay line leaves room for other neurons."""
        check_count("embedding", embedding, 0, MAX_NEURONS)
        if (used := embedding * channels) >= self.n_neurons:
            raise InputError(
                f"an embedding of {embedding} steps takes {used} delay neurons, "
                f"and n_neurons is only {self.n_neurons}"
            )
        return embedding
