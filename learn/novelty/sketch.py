"""A network that is put together one neuron at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.signal import lfilter

from bitpond.model import Fixed, Reservoir
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.activation import DRIVE_LIMIT, SEGMENTS
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN, quantise_neurons
from bitpond.model.network.spec import GAIN_FRACTION

RAMP, SQUARE = range(2)
SLOPE = 8
CURVES: tuple[Callable[[Floats], Floats], ...] = (
    lambda drive: np.clip(SLOPE * drive, -1, 1),
    lambda drive: np.minimum(drive**2 / 16, 1),
)
"""Two tables take no more block RAM than one."""
FAN_IN = 3

Taps = list[tuple[int, int]]
"""Nodes, each with a lag."""


def attainable(weights: Floats, level: float) -> float:
    """The share of a drive that a neuron's gain and bias can give."""
    most = MAX_GAIN / (np.abs(weights).sum() + 1e-12), (MAX_BIAS - 1) / (abs(level) + 1e-12)
    return float(min(1, *most))


@dataclass
class Sketch:
    """A network under construction, with its sources' states on some rows, as real numbers.

    Statistics are taken on the `settled` rows.
    """

    states: dict[int, Floats]
    settled: Ints
    channels: int
    neurons: list[tuple[Any, ...]] = field(default_factory=list)

    def seen(self, taps: Taps, rows: Ints | None = None) -> Floats:
        """[row, tap]: what is read."""
        rows = self.settled if rows is None else rows
        return np.column_stack([self.states[n].take(rows - lag, mode="wrap") for n, lag in taps])

    def add(self, taps: Taps, weights: Any, level: float, curve: int, leak: float = 1.0) -> int:
        """A neuron whose drive is its weighted taps less `level`, or as near that as it can be."""
        weights, spare = np.asarray(weights, float), FAN_IN - len(taps)
        total = np.abs(weights).sum() + 1e-12
        gain = total * attainable(weights, level)
        scale = max(1, int(gain * 2**GAIN_FRACTION)) / 2**GAIN_FRACTION / total * (1 - 2**-15)
        nodes, lags = zip(*taps, *[(0, 0)] * spare, strict=True)
        bias = np.clip(-level * scale, -MAX_BIAS, MAX_BIAS)
        self.neurons.append((nodes, lags, np.pad(weights * scale, (0, spare)), bias, leak, curve))
        return self.channels + len(self.neurons) - 1

    def source(self, node: int) -> int:
        """Work out a neuron's states, so that others may read it."""
        nodes, lags, weights, bias, leak, curve = self.neurons[node - self.channels]
        taps, rows = list(zip(nodes, lags, strict=True)), np.arange(len(self.states[0]))
        if node in nodes:  # a resonator, which reads itself one and two steps ago
            loop = np.r_[1, -SLOPE * weights[1:]]
            self.states[node] = lfilter([SLOPE * weights[0]], loop, self.states[nodes[0]])
            return node
        responses = CURVES[curve](self.seen(taps, rows) @ weights + bias)
        self.states[node] = lfilter([leak], [1, leak - 1], responses)
        return node

    def linear(self, taps: Taps, weights: Any, leak: float = 1.0) -> tuple[int, float]:
        """A source that holds a weighted sum less its mean, with room to spare, and its gain."""
        sums = self.seen(taps) @ weights
        reach = max(8 * sums.std(), 1.5 * np.abs(sums - sums.mean()).max(), 1e-6)
        gain = 1 / (SLOPE * reach)
        node = self.add(taps, gain * np.asarray(weights), gain * sums.mean(), RAMP, leak)
        gain = SLOPE * np.abs(self.neurons[-1][2]).sum() / (np.abs(weights).sum() + 1e-12)
        return self.source(node), float(gain)

    def probes(self, count: int) -> Ints:
        """At most so many of the settled rows."""
        rows = self.settled
        return rows if len(rows) <= count else np.random.default_rng(0).choice(rows, count)

    def deviation(self, node: int) -> float:
        """A source's standard deviation, or a little if it has none."""
        return float(self.states[node][self.settled].std()) + 1e-4

    def reservoir(self) -> Reservoir:
        """The integer network."""
        sources, lags, weights, biases, leaks, curves = map(
            np.array, zip(*self.neurons, strict=True)
        )
        drives = np.linspace(-DRIVE_LIMIT, DRIVE_LIMIT, SEGMENTS + 1)
        return Reservoir(
            arithmetic=Fixed(),
            channels=self.channels,
            delays=[],
            sources=sources,
            lags=lags,
            activations=curves,
            tables=np.rint([curve(drives) * (2**15 - 1) for curve in CURVES]).astype(int),
            **quantise_neurons(Fixed(), weights, biases, leaks),
        )
