import numpy as np
import pytest
from hypothesis import given
from sklearn.linear_model import Ridge as Reference
from strategies import seeds

from bitpond.learn.baselines import LinearBaseline, nmse
from bitpond.learn.readout.ridge import Moments, Ridge, round_weights


@given(seeds)
def test_every_leading_subset_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    x, y, size = rng.normal(3, 1, (80, 6)), rng.normal(size=(80, 2)), rng.integers(1, 7)
    ridge = Ridge(Moments(6).add(x[:20], y[:20]).add(x[20:60], y[20:60]), penalty=0.1)
    reference = Reference(alpha=0.1 * 60).fit(x[:60, :size], y[:60, 1])
    assert ridge.weights(1, size) == pytest.approx(reference.coef_)
    error = np.mean((reference.predict(x[60:, :size]) - y[60:, 1]) ** 2)
    assert ridge.errors_by_size(x[60:], y[60:])[size - 1, 1] == pytest.approx(error)


def test_the_linear_baseline_does_not_interpolate_noise_with_more_weights_than_rows():
    x, y = np.split(np.random.default_rng(0).normal(size=(400, 21)), [20], axis=1)
    assert nmse(LinearBaseline().fit([x[:200]], [y[:200]], 0).predict(x)[200:], y[200:]) < 1.1


def test_rounding_with_feedback_beats_plain_rounding_on_correlated_features():
    rng = np.random.default_rng(0)
    x, weights = (
        rng.normal(size=(500, 1)) + 0.01 * rng.normal(size=(500, 100)),
        rng.normal(0, 30, 100),
    )
    factor = Ridge(Moments(100).add(x, np.zeros((500, 1))), 1e-9).factor
    errors = [
        np.std(x @ (w - weights)) for w in (round_weights(weights, factor, 16), np.rint(weights))
    ]
    assert errors[0] < 0.51 < errors[1]
