"""What the estimators share: checking their input, and the design that `fit` makes."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, wraps
from numbers import Real
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from bitpond.learn.stages.conditioning import Intake, declared
from bitpond.learn.stages.scaling import channel
from bitpond.learn.stages.wild_values import WildValue, held, located, wild_in_classes
from bitpond.model import Design, InputError, WildValueWarning, spectral_radius
from bitpond.model.base.signals import as_sequences, is_complex, is_sequence_list
from bitpond.model.base.spec import Floats, Ints, Spec, check_count, check_range
from bitpond.model.network.spec import MAX_CHANNELS

from .keywords import Keywords

Method = TypeVar("Method", bound=Callable[..., Any])


class ReservoirEstimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `design_` holds all that was learnt. docs/python.md lists the settings."""

    design_: Design
    wild_values_: list[WildValue]

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _keywords(self) -> Keywords:
        return Keywords(self.get_params(), type(self)().get_params())

    def _note_wild(self, found: list[WildValue]) -> None:
        self.wild_values_ = found
        if found:
            first = found[0]
            warnings.warn(
                f"{len(found):,} wild value(s) were left out of training, the first "
                f"{first.value:g} in {first.array}, sequence {first.sequence}, row {first.row}, "
                f"column {first.column}: see wild_values_, or set keep_wild",
                WildValueWarning,
                stacklevel=4,
            )

    def _intake(
        self,
        sequences: list[Floats],
        labels: Ints | None = None,
        runs: list[int] | None = None,
        headroom: float = 1.0,
    ) -> tuple[Intake, Floats]:
        """Scales for inputs, and those end to end. Wild values go, unless they mark a class.

        The `labels` are those of the sequences, or else of `runs` of so many rows.
        """
        x, lengths = np.concatenate(sequences), [len(sequence) for sequence in sequences]
        wild = (
            np.zeros(x.shape, bool)
            if self.keep_wild
            else wild_in_classes(x, runs or lengths, labels)
        )
        self._note_wild(located("X", x, wild, lengths))
        x, names = held(x, wild), self._input_names(x.shape[1])
        chosen = tuple(channel(name, x[:, c], headroom) for c, name in enumerate(names))
        return Intake.of(chosen, declared(getattr(self, "ranges", None), names, x)), x

    def _words(
        self, sequences: list[Floats], labels: Ints | None = None, runs: list[int] | None = None
    ) -> tuple[Intake, list[Ints]]:
        """The same with any decimation, and the steps that it makes of each sequence."""
        intake, x = self._intake(sequences, labels, runs)
        intake = intake.decimated(getattr(self, "decimate", 1))
        steps, marks = intake.steps(x, [len(sequence) for sequence in sequences])
        return intake, np.split(steps, np.flatnonzero(marks)[:-1] + 1)

    def transform(self, X: Any) -> Any:
        """The neurons' states after each step, as 16-bit integers in which 32,768 stands for 1."""
        sequences = self._signals(X)
        core, (rows, marks) = self.design_.core, self.design_.encode(sequences)
        steps = replace(core.ports, rows_per_output=core.ports.rows_per_step)
        states = steps.held(core.model().run(rows, marks, states=True).states, marks)
        return shaped_like(X, sequences, states[:, core.input_states :])

    def save(self, path: Path | str) -> None:
        """Write the design file."""
        check_is_fitted(self)
        self.design_.save(path)

    @property
    def spectral_radius_(self) -> float | None:
        """The spectral radius of the effective weights, as quantised. A loop has none."""
        check_is_fitted(self)
        return spectral_radius(self._core.network) if self._core.network else None

    @property
    def _core(self) -> Any:
        return self.design_.core

    @classmethod
    def from_design(cls, design: Design) -> Self:
        """A fitted estimator, with the settings that the design records."""
        known = cls().get_params()
        estimator = cls(**{k: v for k, v in design.settings.items() if k in known})
        estimator.design_ = design
        if design.labels:
            estimator.classes_ = np.array(design.labels)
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
        flat = first is X and np.asarray(X).ndim == sequences[0].shape[1] == 1
        if not fitting and flat and self.n_features_in_ > 1:
            raise InputError(f"X needs {self.n_features_in_} columns. Reshape your data to 2-D")
        described = first if hasattr(first, "columns") and not is_complex(X) else sequences[0]
        with warnings.catch_warnings():  # a design trained from a file has names; arrays do not
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            try:
                validate_data(self, described, reset=fitting, skip_check_array=True)
            except ValueError as error:
                shape = f"X is read as (steps, channels), and has shape {sequences[0].shape}"
                raise InputError(f"{str(error).strip()} {shape}") from None
        return sequences

    def _input_names(self, channels: int) -> list[str]:
        check_range("the number of input channels", channels, 1, MAX_CHANNELS)
        names = list(getattr(self, "feature_names_in_", []))
        return names if len(names) == channels else [f"x{c}" for c in range(channels)]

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
            if isinstance(value, dict):
                settings[name] = {str(key): np.asarray(v).tolist() for key, v in value.items()}
            if isinstance(value, Spec):
                settings[name] = value.model_dump()
        return settings

    def _rng(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        elif isinstance(seed, Real):
            check_count("the seed", seed, 0, 2**64)
        return np.random.default_rng(seed)


def one_thread(method: Method) -> Method:
    """The matrices are small: more BLAS threads gain nothing, and crawl on a busy machine."""

    @wraps(method)
    def limited(*arguments: Any, **keywords: Any) -> Any:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return method(*arguments, **keywords)

    return cast(Method, limited)


_thread_pools = cache(ThreadpoolController)


def shaped_like(X: Any, sequences: Sequence[Any], rows: np.ndarray) -> Any:
    """Per-step results, cut into a list if the input was a list of sequences."""
    if not is_sequence_list(X):
        return rows
    return np.split(rows, np.cumsum([len(sequence) for sequence in sequences[:-1]]))
