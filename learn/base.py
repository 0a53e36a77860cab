"""What the estimators share: their reservoir's settings, and the design that `fit` makes."""

import warnings
from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from bitpond.model import Channel, Design, Fixed, InputError, Reservoir, Stochastic, spectral_radius
from bitpond.model.arithmetic import Arithmetic
from bitpond.model.matrices import from_matrices
from bitpond.model.reservoir import MAX_CHANNELS, MAX_FAN_IN, MAX_NEURONS
from bitpond.model.signals import as_sequences, is_sequence_list
from bitpond.model.spec import Floats, Ints, Spec, check_choice, check_range

from .adaptation import decorrelated, intrinsic_plasticity
from .scaling import channel
from .wiring import random_reservoir

Progress: TypeAlias = Callable[[float], None]
Method = TypeVar("Method", bound=Callable[..., Any])
KINDS = ("stochastic", "fixed")


class ReservoirEstimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `design_` holds all that was learnt. docs/python.md lists the settings."""

    design_: Design

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def transform(self, X: Any) -> Any:
        """The neurons' states after each step, as 16-bit integers in which 32,768 stands for 1."""
        sequences = self._signals(X)
        core = self.design_.core
        states = core.model().run(*self.design_.encode(sequences), states=True).states
        return shaped_like(X, sequences, states[:, core.input_states :])

    def save(self, path: Path | str) -> None:
        """Write the design file."""
        check_is_fitted(self)
        self.design_.save(path)

    @property
    def spectral_radius_(self) -> float:
        """The spectral radius achieved: that of the effective weights, as quantised."""
        check_is_fitted(self)
        return spectral_radius(self._core.reservoir)

    @property
    def _core(self) -> Any:
        return self.design_.core

    @classmethod
    def from_design(cls, design: Design) -> Self:
        """A fitted estimator, with the settings that the design records."""
        known = cls().get_params()
        estimator = cls(**{k: v for k, v in design.settings.items() if k in known})
        estimator.design_ = design
        estimator.n_features_in_ = design.settings.get("columns", len(design.inputs))
        if design.settings.get("named_inputs"):
            estimator.feature_names_in_ = np.array([c.name for c in design.inputs], object)
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _signals(self, X: Any, *, fitting: bool = False) -> list[Floats]:
        """Check the input, and its columns against those seen in `fit`."""
        if not fitting:
            check_is_fitted(self)
        if issparse(X):
            raise TypeError("sparse input is not supported: pass X.toarray()")
        first = X[0] if is_sequence_list(X) and len(X) else X
        sequences = as_sequences(X)
        if not fitting and np.asarray(first).ndim == 1 and first is X and self.n_features_in_ > 1:
            raise InputError(f"X needs {self.n_features_in_} columns. Reshape your data to 2-D")
        described = first if hasattr(first, "columns") else sequences[0]
        with warnings.catch_warnings():  # a design trained from a file has names; arrays do not
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            validate_data(self, described, reset=fitting, skip_check_array=True)
        return sequences

    def _input_names(self, channels: int) -> list[str]:
        check_range("the number of input channels", channels, 1, MAX_CHANNELS)
        names = list(getattr(self, "feature_names_in_", []))
        return names if len(names) == channels else [f"x{c}" for c in range(channels)]

    def _input_channels(self, x: Floats) -> tuple[Channel, ...]:
        return tuple(map(channel, self._input_names(x.shape[1]), x.T))

    def _settings(self, channels: int) -> dict[str, Any]:
        """The settings as plain data, for the design file."""
        named = len(getattr(self, "feature_names_in_", [])) == channels
        settings = {
            "estimator": type(self).__name__,
            "named_inputs": named,
            "columns": self.n_features_in_,
        }
        for name, value in self.get_params().items():
            plain = isinstance(value, str | Real | np.ndarray | list | tuple | dict)
            settings[name] = np.asarray(value).tolist() if plain else None
            if isinstance(value, Spec):
                settings[name] = value.model_dump()
        return settings

    def _arithmetic(self) -> Arithmetic:
        """Check the shared settings, and return the arithmetic that they ask for."""
        check_choice("kind", self.kind, KINDS)
        check_count("n_neurons", self.n_neurons, 1, MAX_NEURONS)
        check_count("fan_in", self.fan_in, 1, MAX_FAN_IN)
        if self.kind == "stochastic":
            return Stochastic(length=self.length, noisy=self.stream_noise)
        if self.stream_noise:
            raise InputError("stream noise needs the stochastic kind")
        return Fixed(width=self.width)

    def _rng(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        elif isinstance(seed, Real):
            check_count("the seed", seed, 0, 2**64)
        return np.random.default_rng(seed)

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
            return random_reservoir(
                arithmetic, channels, self.n_neurons, rng, topology, depth=depth, **wiring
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


def one_thread(method: Method) -> Method:
    """The matrices are small: more BLAS threads gain nothing, and crawl on a busy machine."""

    @wraps(method)
    def limited(*arguments: Any, **keywords: Any) -> Any:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return method(*arguments, **keywords)

    return cast(Method, limited)


_thread_pools = cache(ThreadpoolController)


def check_count(name: str, value: Any, low: int, high: int) -> None:
    """Refuse anything but a whole number in a range."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    check_range(name, np.array(int(value), object), low, high)


def shaped_like(X: Any, sequences: list[Floats], rows: np.ndarray) -> Any:
    """Per-step results, cut into a list if the input was a list of sequences."""
    if not is_sequence_list(X):
        return rows
    return np.split(rows, np.cumsum([len(sequence) for sequence in sequences[:-1]]))
