"""The neurons that come first, for the others to read: smoothers, filters and envelopes."""

from dataclasses import dataclass

import numpy as np

from bitpond.model.base.spec import Floats, Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.arithmetic import Arithmetic

from .features import joined
from .neurons import FAN_IN, FOLD, Neurons, within_limits

SLOWEST_LEAK = 1 / 256


@dataclass(frozen=True)
class Filters:
    """The first neurons. For them and the inputs, `scales` has the rows over which each is smooth.

    Node `clock`, if there is one, rises from a sequence's start, and so tells the time.
    """

    neurons: Neurons
    scales: Floats
    clock: int | None


def filter_count(neurons: int) -> int:
    """How many of a network's neurons these are."""
    return min(neurons // 10, 60)


def draw_filters(
    sequences: list[Ints],
    arithmetic: Arithmetic,
    neurons: int,
    reach: int,
    rng: np.random.Generator,
    *,
    timed: bool,
) -> Filters:
    """A share of some neurons, for time scales up to `reach` rows, scaled to fill their range."""
    (rows, marks), count = joined(sequences), filter_count(neurons)
    channels, made = rows.shape[1], Neurons.none()
    scales, states = [1.0] * channels, rows / 2**15

    def add(source: Ints, lag: int, weights: Floats, leak: float, rectified: bool) -> None:
        nonlocal made
        lags, weights = lag * np.arange(FAN_IN), weights / np.abs(weights).sum()
        mean = sum(
            w * np.roll(states[:, s], n) for w, s, n in zip(weights, source, lags, strict=True)
        )
        level, deviation = np.mean(mean), np.std(mean) + 1e-6
        swing = deviation if rectified else min(3.5 * deviation, np.abs(mean - level).max() + 1e-6)
        gain = within_limits(1 / swing, level) * (1 - 1e-9)
        numbers = [source, lags, gain * weights, (not rectified) - gain * level, leak, FOLD]
        made += Neurons(*(np.array([value]) for value in numbers))

    def sources(lag: int) -> Ints:
        """One node that is no smoother than suits a lag or, of several inputs, perhaps three."""
        suited = np.flatnonzero(np.array(scales[: states.shape[1]]) <= lag)
        return np.resize(rng.choice(suited, rng.choice([1, FAN_IN]) if channels > 1 else 1), FAN_IN)

    for scale in [2**k for k in range(1, 5) if 4 * 2**k <= reach][: count // 4]:
        add(np.resize(rng.permutation(channels), FAN_IN), 0, np.ones(FAN_IN), 1 / scale, False)
        scales.append(scale)
    if len(made):
        states = reservoir_states(made.reservoir(arithmetic, channels), rows, marks) / 2**15
    timed = timed and count > 3
    envelopes = (count - len(made) - timed) * 3 // 8
    for lag in np.geomspace(1, max(reach / 8, 1), count - len(made) - timed - envelopes):
        weights = rng.normal(size=FAN_IN)
        add(sources(int(lag)), int(lag), weights - weights.mean(), 1, False)
        scales.append(1)
    for lag in np.geomspace(1, max(reach / 16, 1), envelopes):
        leak = max(1 / max(min(4 * lag, reach / 4), 2), SLOWEST_LEAK)
        add(sources(int(lag)), int(lag), np.array([1.0, -1, 0]), leak, True)
        scales.append(2 * int(lag))
    if not timed:
        return Filters(made, np.array(scales), None)
    nothing, leak = np.zeros((1, FAN_IN), int), np.array([max(1 / reach, SLOWEST_LEAK)])
    made += Neurons(nothing, nothing, 0.0 * nothing, np.array([2.0]), leak, np.array([FOLD]))
    return Filters(made, np.array([*scales, np.inf]), len(scales))
