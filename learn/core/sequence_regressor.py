"""Training a core that gives one number, or a few, for each sequence."""

import numpy as np

from bitpond.learn.pooled.examples import Examples
from bitpond.learn.settings import PooledSettings, Progress
from bitpond.model import Channel, SequenceRegressor
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.readout.spec import WEIGHT_BITS
from bitpond.model.stages.spec import STEP_FEATURE

from .classifier import fit_pooled


def fit_sequence_regressor(
    sequences: list[Ints],
    values: Floats,
    names: list[str],
    settings: PooledSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[SequenceRegressor, list[Channel]]:
    """A core for sequences of words with a row of values each, and the scales of its outputs."""
    means, spreads, count = values.mean(axis=0), values.std(axis=0), len(values)
    spreads[spreads == 0] = 1
    targets = (values - means) / spreads
    examples = Examples(sequences, targets, np.ones(count), np.arange(count), classes=False)
    reservoir, scores = fit_pooled(examples, settings, rng, progress)
    weights, scale = scores.rounded(WEIGHT_BITS)
    core = SequenceRegressor(reservoir=reservoir, weights=weights.T[None], weight_bits=WEIGHT_BITS)
    scales = zip(names, means, spreads / (scale * STEP_FEATURE), strict=True)
    return core, [Channel(name=name, offset=offset, step=step) for name, offset, step in scales]
