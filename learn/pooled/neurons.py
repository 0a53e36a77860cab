"""Three-synapse neurons in real numbers, their quick pooled means, and the reservoir they make."""

from dataclasses import dataclass, fields
from typing import Any

import numba
import numpy as np

from bitpond.model import Reservoir
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.network.activation import DRIVE_LIMIT, SEGMENTS
from bitpond.model.network.arithmetic import Arithmetic
from bitpond.model.network.matrices import MAX_BIAS, MAX_GAIN, quantise_neurons

FAN_IN = 3
STEP, FOLD = 0, 1
"""The two activations: a ramp from -1 to 1, and |drive| - 1, which is linear around a drive of 1.

Two tables take no more block RAM than one."""
STEP_SLOPE = SEGMENTS // (2 * DRIVE_LIMIT)
"""The steepest that a table can hold."""
BLOCK = 1024


@dataclass(frozen=True)
class Neurons:
    """What a `Reservoir` holds for each active neuron, with real weights, biases and leaks."""

    sources: Ints
    lags: Ints
    weights: Floats
    biases: Floats
    leaks: Floats
    activations: Ints

    @classmethod
    def none(cls) -> "Neurons":
        """No neurons at all."""
        synapses, each = np.zeros((0, FAN_IN), int), np.zeros(0, int)
        return cls(synapses, synapses, 1.0 * synapses, 1.0 * each, 1.0 * each, each)

    def __len__(self) -> int:
        return len(self.biases)

    def __getitem__(self, picks: Any) -> "Neurons":
        return Neurons(*(getattr(self, field.name)[picks] for field in fields(self)))

    def __add__(self, other: "Neurons") -> "Neurons":
        names = (field.name for field in fields(self))
        return Neurons(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))

    def reservoir(self, arithmetic: Arithmetic, channels: int) -> Reservoir:
        """The nearest integer network."""
        drives = np.linspace(-DRIVE_LIMIT, DRIVE_LIMIT, SEGMENTS + 1)
        curves = np.clip([STEP_SLOPE * drives, np.abs(drives) - 1], -1, 1)
        return Reservoir(
            arithmetic=arithmetic,
            channels=channels,
            delays=[],
            sources=self.sources,
            lags=self.lags,
            activations=self.activations,
            tables=np.rint(curves * (2**15 - 1)).astype(int),
            **quantise_neurons(arithmetic, self.weights, self.biases, self.leaks),
        )


def within_limits(gains: Any, levels: Any) -> Floats:
    """The nearest gains that a neuron can have, if its bias is to take off a mean of `levels`."""
    return np.asarray(
        np.minimum(gains, np.minimum(MAX_GAIN, (MAX_BIAS - 1) / (abs(levels) + 1e-9)))
    )


@dataclass(frozen=True)
class Signals:
    """The `states` of the nodes that neurons may read, for sequences laid end to end.

    Sequence n begins at row `starts[n]`, and its segment s is pooled from `cuts[n, s]` on.
    """

    states: Ints
    starts: Ints
    cuts: Ints

    def seen(self, sources: Ints, lags: Ints, sequences: Ints, rng: np.random.Generator) -> Floats:
        """[neuron, probe, synapse]: what is read at a random row of each of `sequences`."""
        rows = rng.integers(self.cuts[sequences, 0], self.cuts[sequences, -1])
        rows = rows[..., None] - lags[:, None]
        begun = rows >= self.starts[sequences, None]
        return np.asarray(self.states[rows * begun, sources[:, None]] * begun / 2**15)

    def means(self, neurons: Neurons) -> Floats:
        """[neuron, segment, sequence]: the states' sums over each sequence's length, nearly.

        This is in floating point and ignores leaks, so that thousands of candidates can be tried.
        """
        folds = neurons.activations == FOLD
        numbers = np.column_stack([neurons.weights / 2**15, neurons.biases, folds])
        numbers[~folds] *= STEP_SLOPE
        synapses = neurons.sources.astype(np.int64), neurons.lags.astype(np.int64)
        means = _means(self.states, self.starts, self.cuts, *synapses, numbers.astype(np.float32))
        return np.ascontiguousarray(means.T)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _means(states: Ints, starts: Ints, cuts: Ints, sources: Ints, lags: Ints, numbers: Any) -> Any:
    reach, one = lags.max(), np.float32(1)
    means = np.zeros((len(cuts), cuts.shape[1] - 1, len(numbers)), np.float32)
    window = np.zeros((states.shape[1], reach + BLOCK), np.float32)
    for n, s in np.ndindex(means.shape[:2]):
        share = one / np.float32(cuts[n, -1] - cuts[n, 0])
        for start in range(cuts[n, s], cuts[n, s + 1], BLOCK):
            size = min(BLOCK, cuts[n, s + 1] - start)
            for node in range(len(window)):
                for t in range(start - reach, start + size):
                    window[node, t - start + reach] = states[t, node] if t >= starts[n] else 0
            for j in range(len(numbers)):
                a = window[sources[j, 0], reach - lags[j, 0] :]
                b = window[sources[j, 1], reach - lags[j, 1] :]
                c = window[sources[j, 2], reach - lags[j, 2] :]
                u, v, w, bias = numbers[j, 0], numbers[j, 1], numbers[j, 2], numbers[j, 3]
                folds, total = numbers[j, 4] != 0, np.float32(0)
                for t in range(size):
                    drive = u * a[t] + v * b[t] + w * c[t] + bias
                    drive = abs(drive) - one if folds else drive
                    drive = drive if drive > -one else -one
                    total += drive if drive < one else one
                means[n, s, j] += total * share
    return means
