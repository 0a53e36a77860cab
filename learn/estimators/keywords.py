"""From an estimator's keywords to typed settings, refusing those that are wrong or do not apply."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bitpond.learn.delay.loop import Dynamics
from bitpond.learn.growth.digits import WIDTHS
from bitpond.learn.network.topologies import TOPOLOGIES
from bitpond.learn.readout.online import LMS_HEADROOM
from bitpond.learn.settings import (
    ForecasterSettings,
    LoopSettings,
    Matrices,
    NetworkSettings,
    PooledSettings,
    ReadoutSettings,
    Wiring,
)
from bitpond.model import Fixed, InputError, Stdp, Stochastic
from bitpond.model.base.spec import check_choice, check_count, check_range
from bitpond.model.core.pooled import MAX_SEGMENTS
from bitpond.model.kinds import ENGINES
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.spec import MAX_FAN_IN, MAX_NEURONS
from bitpond.model.readout.spec import MAX_GATE_NODES

KINDS = ("stochastic", "fixed", "delay")
WIRINGS = ("grown", *TOPOLOGIES)
LOOP_SETTINGS = tuple(field.name for field in fields(Dynamics))
NETWORK_SETTINGS = (
    *("length", "wiring", "embedding", "spectral_radius", "leak", "activation", "stdp"),
    *("stream_noise", "intrinsic_plasticity", "decorrelate", "W", "W_in"),
)
RANDOM_WIRING_SETTINGS = (
    *("spectral_radius", "input_scaling", "bias_scaling", "leak", "activation"),
    *("intrinsic_plasticity", "decorrelate"),
)
FORECASTER_SETTINGS = (
    *("washout", "ridge", "noise", "experts", "slow_features", "stdp", "online"),
    *("engine", "products"),
)
LEARNING_PENALTY = 1e-4
"""LMS is stirred up by large weights that cancel, and so are changing synapses."""


@dataclass(frozen=True)
class Keywords:
    """An estimator's keywords, beside their defaults."""

    values: Mapping[str, Any]
    defaults: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def changed(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of some keywords that the estimator has, and that are not at their defaults."""
        known = (name for name in names if name in self.defaults)
        return {n: self[n] for n in known if not np.array_equal(self[n], self.defaults[n])}

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of some keywords that are not None."""
        return {name: self[name] for name in names if self[name] is not None}


def forecaster_settings(k: Keywords) -> ForecasterSettings:
    """A regressor's settings."""
    stdp = k["stdp"] or None
    if stdp and not isinstance(stdp, Stdp):
        stdp = Stdp(**stdp) if isinstance(stdp, dict) else Stdp()
    reservoir = reservoir_settings(k, loop_width=12, can_grow=not stdp)
    if stdp:
        check_range("with STDP, the fan-in", k["fan_in"], 3, MAX_FAN_IN)
    grown = isinstance(reservoir, NetworkSettings) and not reservoir.wiring
    if grown and (unused := list(k.changed(RANDOM_WIRING_SETTINGS))):
        raise InputError(f"{unused[0]} applies only to random wiring: set wiring to 'random'")
    check_choice("engine", k["engine"], ENGINES)
    if (parallel := k["engine"] == "parallel") and (stdp or k["online"]):
        raise InputError(
            "the parallel engine's weights are constants, so it cannot learn on the chip"
        )
    if k["products"] is not None:
        check_count("products", k["products"], 0, MAX_NEURONS)
    if grown and isinstance(reservoir, NetworkSettings):
        reservoir = replace(reservoir, products=k["products"])
        if parallel and k["kind"] == "fixed" and k["width"] is None:
            reservoir = replace(reservoir, arithmetic=Fixed(width=max(WIDTHS)), narrows=True)
    return ForecasterSettings(reservoir, readout_settings(k), stdp, parallel=parallel)


def readout_settings(k: Keywords) -> ReadoutSettings:
    """Those of a regressor's readout."""
    penalty, experts, slow_features = k["ridge"], k["experts"], k["slow_features"]
    check_range("ridge", penalty or 0, 0, 1e6)
    check_choice("experts", experts, [1 << n for n in range(MAX_GATE_NODES + 1)])
    if slow_features is not None:
        check_count("slow_features", slow_features, 1, k["n_neurons"])
    if experts > 1 and (k["online"] or slow_features):
        raise InputError("a mixture of readouts can neither learn online nor use slow features")
    if penalty is None and (k["online"] or k["stdp"]):
        penalty = LEARNING_PENALTY
    few_digits = k["engine"] == "parallel" and experts == 1 and not slow_features
    headroom = LMS_HEADROOM if k["online"] else 0
    return ReadoutSettings(penalty, headroom, experts, slow_features, few_digits)


def pooled_settings(k: Keywords, segments: int | None, reject: float = 0) -> PooledSettings:
    """Those of a core that pools. Settings that only a random reservoir has ask for one."""
    if unused := list(k.changed(FORECASTER_SETTINGS)):
        raise InputError(f"{unused[0]} does not apply to a number for each sequence")
    random = k.changed([*RANDOM_WIRING_SETTINGS, "fan_in", "embedding", "stream_noise"])
    reservoir = reservoir_settings(k, loop_width=10, can_grow=not random)
    if segments is not None:
        check_count("segments", segments, 1, MAX_SEGMENTS)
    check_range("reject", reject, 0, 0.5)
    searched = frozenset({"input_scaling", "leak", "activation"} - set(random))
    return PooledSettings(reservoir, segments, searched, reject)


def reservoir_settings(
    k: Keywords, *, loop_width: int, can_grow: bool
) -> NetworkSettings | LoopSettings:
    """The settings that all the estimators have."""
    kind, neurons, fan_in, width = k["kind"], k["n_neurons"], k["fan_in"], k["width"]
    check_choice("kind", kind, KINDS)
    check_count("n_neurons", neurons, 1, MAX_NEURONS)
    check_count("fan_in", fan_in, 1, MAX_FAN_IN)
    if k["stream_noise"] and kind != "stochastic":
        raise InputError("stream noise needs the stochastic kind")
    if unused := list(k.changed(NETWORK_SETTINGS if kind == "delay" else LOOP_SETTINGS)):
        raise InputError(f"{unused[0]} does not apply to the {kind} kind")
    if kind == "delay":
        mask = k.given(["input_scaling", "bias_scaling"])
        width = loop_width if width is None else width
        return LoopSettings(neurons, width, fan_in, dynamics=k.changed(LOOP_SETTINGS), **mask)
    arithmetic: Arithmetic
    if kind == "stochastic":
        arithmetic = Stochastic(length=k["length"], noisy=k["stream_noise"])
    else:
        arithmetic = Fixed(**k.given(["width"]))
    return NetworkSettings(arithmetic, neurons, fan_in, k["embedding"], _wiring(k, can_grow))


def _wiring(k: Keywords, can_grow: bool) -> Wiring | None:
    check_choice("wiring", k["wiring"], WIRINGS)
    matrices = None
    if own := k.given(["W", "W_in"]):
        if len(own) == 1:
            raise InputError("your own matrices must come together: give both W and W_in")
        recurrent, inputs = (m.toarray() if issparse(m) else m for m in own.values())
        matrices = Matrices(recurrent, np.reshape(inputs, (len(inputs), -1)), k["bias"])
    if k["wiring"] == "grown" and can_grow and not matrices:
        return None
    topology = "random" if k["wiring"] == k.defaults["wiring"] else k["wiring"]
    return Wiring(topology, matrices, **k.given(RANDOM_WIRING_SETTINGS))
