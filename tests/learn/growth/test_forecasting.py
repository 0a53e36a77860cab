import copy

import numpy as np
import pytest
from scipy.signal import lfilter

from bitpond.learn import ReservoirRegressor, nmse

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")


def fitted(x, y, kind="fixed", neurons=32, **settings):
    """An estimator fitted to three quarters of the rows, and its error on the rest."""
    cut = len(x) * 3 // 4
    estimator = ReservoirRegressor(kind, neurons, **settings).fit(x[:cut], y[:cut])
    return estimator, nmse(estimator.predict(x)[cut:], y[cut:])


def spring(stiffness=1.7, seed=0):
    """A lightly damped mass on a spring that hardens."""
    u, y = np.random.default_rng(seed).uniform(-1, 1, 2400), [0.0, 0.0]
    for force in u:
        y.append(stiffness * y[-1] - 0.95 * y[-2] - 0.05 * y[-1] ** 3 + 0.2 * force)
    return u, np.array(y[2:])


@pytest.fixture(scope="module")
def resonant():
    return fitted(*spring())


def test_a_resonance_is_fed_back_and_forgets_how_it_began(resonant):
    (estimator, error), (u, y) = resonant, spring()
    assert estimator.design_.core.output_feedback == (0,)
    assert error < 1e-4
    shaken = estimator.predict(np.r_[np.full(50, 9.0), np.full(50, -9.0), u])[100:]
    assert np.abs(shaken - estimator.predict(u))[800:].max() < 0.01 * y.std()


def test_a_fed_back_design_follows_a_changed_system(resonant):
    (u, y), estimator = spring(1.66, seed=1), resonant[0]
    refitted, streamed = (
        copy.deepcopy(estimator).refit(u[:1800], y[:1800]),
        copy.deepcopy(estimator),
    )
    for start in range(0, 1800, 600):
        streamed.partial_fit(u[start : start + 600], y[start : start + 600])
    before, *after = (nmse(e.predict(u)[1800:], y[1800:]) for e in (estimator, refitted, streamed))
    assert max(after) < 1e-3 < 0.05 < before


def test_streams_feed_a_resonance_back_too():
    assert fitted(*spring(), kind="stochastic")[1] < 2e-3


def test_an_echo_from_far_back_is_found():
    u = np.random.default_rng(0).uniform(-1, 1, 8000)
    estimator, error = fitted(u, u * np.r_[np.zeros(2048), u[:-2048]] + 0.3 * u, neurons=12)
    assert estimator.design_.core.reservoir.lags.max() == 2048
    assert error < 1e-3


def test_a_compressing_amplifier_gets_its_envelope():
    noise = np.random.default_rng(0).normal(size=(2400, 2)) @ [1, 1j]
    x = lfilter([0.3, 0.2], 1, noise)
    estimator, error = fitted(x, x * (1 - 0.3 * np.abs(x)), neurons=12)
    assert estimator.design_.core.envelopes == ((0, 1),)
    assert error < 1e-4


def test_a_linear_target_keeps_no_active_neuron_and_progress_is_told():
    rng, shares = np.random.default_rng(0), []
    u = rng.normal(size=1000)
    y = lfilter([1, -0.5, 0.2], 1, u) + rng.normal(0, 0.3, 1000)
    estimator = ReservoirRegressor().fit(u, y, progress=shares.append)
    assert not len(estimator.design_.core.reservoir.sources)
    assert shares == sorted(shares)
    assert shares[-1] == 1
