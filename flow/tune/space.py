"""The settings that a search varies, and the order in which it tries them."""

import inspect
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from bitpond.learn.estimators.keywords import RANDOM_WIRING_SETTINGS
from bitpond.model import InputError, MissingExtra
from bitpond.model.base.spec import check_choice, check_range

MAX_TRIALS = 10_000
ROUND = 8
"""Optuna proposes this many at a time however many workers there are, so that results repeat."""


@dataclass(frozen=True)
class Span:
    """All values between two. They are drawn on a log scale if that spans a factor of 5."""

    low: float
    high: float


Space: TypeAlias = Mapping[str, Sequence[Any] | Span]
Settings: TypeAlias = dict[str, Any]
Proposals: TypeAlias = Generator[list[Settings], list[tuple[float, float] | None], None]
"""Yields rounds of settings, and is sent each one's (error, logic cells), or None if unusable."""

SWEEPS: dict[str, Space] = {
    "serial": {"spectral_radius": [0.3, 0.6, 0.8, 0.95, 1.1], "length": [64, 256, 1024]},
    "parallel": {"n_neurons": [20, 30, 45, 70, 120], "kind": ["stochastic", "fixed"]},
}
OPEN_SPACE: Space = {
    "kind": ["stochastic", "fixed"],
    "n_neurons": Span(20, 400),
    "length": [16, 64, 256, 1024],
    "fan_in": [3, 4],
}


def parse_space(texts: Sequence[str]) -> Space:
    """Entries such as `length=64,256` and `neurons=50:400`."""
    space: dict[str, Any] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.lower().partition("="))
        name = {"neurons": "n_neurons"}.get(name.lstrip("-"), name.lstrip("-").replace("-", "_"))
        parts: list[Any] = [part.strip() for part in values.split(":" if ":" in values else ",")]
        if not equals or not all(parts) or (":" in values and len(parts) != 2):
            raise InputError(
                f"write a setting to vary as NAME=A,B,C or NAME=LOW:HIGH, not {text!r}"
            )
        if name in space:
            raise InputError(f"{name} is varied twice: give all its values together")
        space[name] = Span(*parts) if ":" in values else parts
    return space


def checked_space(space: Space, estimator: Any) -> Space:
    """A space with each value as its setting's type, and random wiring if it needs that."""
    parameters = inspect.signature(type(estimator)).parameters
    types = {name: p.annotation for name, p in parameters.items() if p.annotation is not Any}

    def typed(name: str, value: Any) -> Any:
        try:
            return TypeAdapter(types[name]).validate_python(value)
        except ValidationError:
            raise InputError(f"{value!r} is no value for {name}") from None

    result: dict[str, Any] = {}
    for name, values in space.items():
        check_choice("a setting to vary", name, types)
        if isinstance(values, Span):
            result[name] = span = Span(typed(name, values.low), typed(name, values.high))
            if isinstance(span.low, str | bool) or not span.low < span.high:
                raise InputError(f"a span of {name} must run from a number to a larger one")
        else:
            result[name] = list(dict.fromkeys(typed(name, value) for value in values))
    networks = "delay" not in result.get("kind", [])
    if set(space) & set(RANDOM_WIRING_SETTINGS) and estimator.wiring == "grown" and networks:
        result.setdefault("wiring", ["random"])
    return result


def grid_size(space: Space) -> int:
    """How many points a space of lists has."""
    if spans := [name for name, values in space.items() if isinstance(values, Span)]:
        raise InputError(f"a grid needs a list of values for {spans[0]}; a span needs --trials")
    size = prod(len(values) for values in space.values() if not isinstance(values, Span))
    check_range("the number of points in the grid", size, 1, MAX_TRIALS)
    return size


def grid(space: Any) -> Proposals:
    """Every combination, in one round."""
    yield [dict(zip(space, point, strict=True)) for point in product(*space.values())]


def optimised(space: Space, trials: int, seed: int) -> Proposals:
    """Optuna's tree-structured Parzen estimator, after both a low error and few cells."""
    try:
        import optuna
    except ImportError:
        raise MissingExtra("Optuna", "tune") from None
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=ROUND)
    study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler)
    for done in range(0, trials, ROUND):
        asked = [study.ask() for _ in range(min(ROUND, trials - done))]
        outcomes = yield [
            {n: _suggested(t, n, values) for n, values in space.items()} for t in asked
        ]
        for trial, outcome in zip(asked, outcomes, strict=True):
            study.tell(trial, outcome or (1e9, 1e9))


def _suggested(trial: Any, name: str, values: Sequence[Any] | Span) -> Any:
    if not isinstance(values, Span):
        return trial.suggest_categorical(name, values)
    suggest = trial.suggest_int if isinstance(values.low, int) else trial.suggest_float
    return suggest(name, values.low, values.high, log=0 < 5 * values.low <= values.high)
