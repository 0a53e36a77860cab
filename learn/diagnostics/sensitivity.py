"""How large a readout's weights are, what rounding them costs, and what would shrink them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitpond.learn.baselines import nmse
from bitpond.learn.readout.fit import FULL_POWER, integer_fit
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.learn.training_set import TrainingSet
from bitpond.model import Classifier, Forecaster, Mark
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.readout.spec import WEIGHT_BITS
from bitpond.model.stages.reference import differences

NOISES = (0.0, 0.001, 0.01)
PENALTIES = tuple(10.0 ** np.arange(-11, 0))


@dataclass(frozen=True)
class WeightSizes:
    """A readout's weights, and the `damage` of rounding them to each smaller number of `bits`.

    A forecaster's weights are in standard deviations of its output, for a state that moves from 0
    to 1, and damage is the NMSE against its present outputs. A classifier's are shares of their
    full scale, and damage is the share of its decisions that change.
    """

    weights: Floats
    bits: Ints
    damage: Floats

    @property
    def largest(self) -> float:
        """The size of the largest weight."""
        return float(np.abs(self.weights).max())


def weight_sizes(core: Forecaster | Classifier, rows: Ints, marks: Ints) -> WeightSizes:
    """Measure a core's readout on some input rows."""
    marks = marks | np.uint8(Mark.FREEZE_SYNAPSES | Mark.FREEZE_READOUT)
    outputs, states = core.model().run(rows, marks, states=True)
    if isinstance(core, Classifier):
        bits = np.arange(core.weight_bits - 1, 1, -1)
        copies = (core.replace(weights=_coarser(core.weights, core.weight_bits, n)) for n in bits)
        changed = [
            np.mean(c.model().run(rows, marks).outputs[:, -1] != outputs[:, -1]) for c in copies
        ]
        return WeightSizes(
            core.weights.ravel() / 2 ** (core.weight_bits - 1), bits, np.array(changed)
        )

    readout, bits = core.readout, np.arange(WEIGHT_BITS - 1, 3, -1)
    # Experts come one after another, each with a row for every output.
    scales = 2.0**readout.shifts * np.tile(outputs.std(axis=0) + 1e-9, core.gate.experts)
    covariance = np.atleast_2d(np.cov(states.T, bias=True))
    slips = [(_coarser(readout.weights, WEIGHT_BITS, n) - readout.weights).T / scales for n in bits]
    damage = [np.mean(((covariance @ slip) * slip).sum(axis=0)) for slip in slips]
    return WeightSizes((readout.weights * 2**15 / scales[:, None]).ravel(), bits, np.array(damage))


def _coarser(weights: Ints, width: int, bits: Any) -> Ints:
    step = 1 << width - bits
    return np.minimum((weights + step // 2) // step, (1 << bits - 1) - 1) * step


@dataclass(frozen=True)
class TradeOff:
    """Single readouts fitted afresh with each training noise and ridge penalty.

    The arrays are [noise, penalty]. Errors are the NMSE of what the readout has to make, on clean
    held-out rows, with real weights and with the chip's 16-bit ones.
    """

    noises: tuple[float, ...]
    penalties: tuple[float, ...]
    largest_weights: Floats
    real_errors: Floats
    rounded_errors: Floats


def trade_off(core: Forecaster, training: TrainingSet) -> TradeOff:
    """Refit a forecaster's readout to a training set whose rows are input words."""
    rng, r = np.random.default_rng(0), core.reservoir

    def states(noise: float) -> Floats:
        words = training.rows + np.rint(rng.normal(size=training.rows.shape) * noise * 2**15)
        rows = differences(words, training.marks, core.differenced).clip(-(2**15), 2**15 - 1)
        return reservoir_states(r, rows, training.marks).astype(float)

    fitted, figures = training.scored & ~training.held_out, []
    x, y = states(0)[training.held_out], training.targets[training.held_out]
    for noise in NOISES:
        moments = Moments(r.nodes).add(states(noise)[fitted], training.targets[fitted])
        for penalty in PENALTIES:
            ridge, outputs = Ridge(moments, penalty * FULL_POWER), range(y.shape[1])
            weights = np.column_stack([ridge.weights(m, r.nodes) for m in outputs])
            rounded = np.column_stack([integer_fit(ridge, m, r.nodes).outputs(x) for m in outputs])
            largest = np.abs(weights * 2**15 / (y.std(axis=0) + 1e-9)).max()
            figures.append([largest, nmse(ridge.predict(x), y), nmse(rounded, y)])
    return TradeOff(NOISES, PENALTIES, *np.reshape(np.transpose(figures), (3, len(NOISES), -1)))
