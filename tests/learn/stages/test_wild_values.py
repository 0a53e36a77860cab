import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from bitpond.learn import ReservoirClassifier, ReservoirRegressor, load, mackey_glass, nmse
from bitpond.learn.stages.wild_values import wild_in_classes, wild_in_series
from bitpond.model import InputError, WildValueWarning

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
SERIES = mackey_glass(1500)
STEPS = np.arange(2000)
NOISE = np.random.default_rng(0).normal(size=2000)


def linear(**settings):
    return ReservoirRegressor(n_neurons=20, wiring="random", **settings)


def wild_rows(x, y=None):
    x, y = (x[:-1], x[1:]) if y is None else (x, y)
    return [np.flatnonzero(wild).tolist() for wild in wild_in_series(x[:, None], y[:, None])]


@given(
    st.sets(st.integers(1, 1998), min_size=1, max_size=3),
    st.floats(2, 30),
    st.sampled_from([-1, 1]),
    st.sampled_from([NOISE, np.sin(STEPS / 9), NOISE.cumsum() / 9, 1.0 * (STEPS % 50 < 9)]),
)
def test_glitches_are_found_wherever_they_are(rows, power, sign, signal):
    x, rows = signal + NOISE[::-1] / 100, sorted(rows)
    x[rows] = sign * 10**power * (1 + np.arange(len(rows)))
    assert wild_rows(x) == [rows, [row - 1 for row in rows]]


def test_a_marker_may_be_common_and_come_in_runs():
    x, gaps = NOISE.copy(), [*range(100, 200), 700, 901]
    x[gaps] = -9999
    assert wild_rows(x)[0] == gaps


def test_a_glitch_on_a_trend_is_found_inside_its_range():
    x = STEPS + NOISE
    x[300] += 900
    assert wild_rows(x)[0] == [300]


@pytest.mark.parametrize(
    "x",
    [
        np.exp(-(((STEPS % 290 - 50) / 3) ** 2)) + NOISE / 500,
        (STEPS % 260 == 9) + NOISE / 500,
        1.0 * (STEPS == 77),
        np.exp(NOISE),
        100 * (STEPS > 1900) + NOISE,
    ],
    ids=["heartbeat", "regular pulses", "an event", "heavy tail", "a new level"],
)
def test_true_peaks_stay(x):
    assert wild_rows(x) == [[], []]


def test_a_pulse_that_the_target_answers_stays():
    x = np.isin(STEPS, [200, 730, 1500]) + NOISE / 500
    assert wild_rows(x, lfilter([0, 1], [1, -0.8], x)) == [[], []]
    assert wild_rows(x, 3 * x) == [[], []]
    assert wild_rows(x, NOISE + 99 * (x > 0.5)) == [[200, 730, 1500]] * 2
    assert wild_rows(x, NOISE) == [[200, 730, 1500], []]


def test_a_pulse_stays_if_the_target_follows_it_within_its_own_range():
    x = np.column_stack([np.isin(STEPS, [200, 730]) + NOISE / 50, NOISE[::-1]])
    y = lfilter([1], [1, -0.5], x.sum(axis=1))[:, None]
    x[900, 0] = 1
    assert np.argwhere(wild_in_series(x, y)[0]).tolist() == [[900, 0]]


def test_a_peak_that_marks_a_class_stays():
    x, labels = NOISE[:, None].copy(), np.arange(20) < 3
    x[[50, 130, 220], 0] += 100
    assert not wild_in_classes(x, [100] * 20, labels.astype(int)).any()
    assert wild_in_classes(x, [100] * 20, np.arange(20) % 2).sum() == 3


def test_a_forecaster_leaves_them_out_and_says_where_they_were():
    x = SERIES[:1001].copy()
    x[400] = 1000
    with pytest.warns(WildValueWarning, match="1000 in X, sequence 1, row 100, column 0"):
        fitted = linear().fit([x[:300], x[300:-1]], [x[1:301], x[301:]])
    assert fitted.wild_values_ == [("X", 1, 100, 0, 1000), ("y", 1, 99, 0, 1000)]
    kept = linear(keep_wild=True).fit(x[:-1], x[1:])
    errors = [nmse(e.predict(SERIES[:-1])[1000:], SERIES[1001:]) for e in (fitted, kept)]
    assert errors[0] < 1e-4 < 0.1 < errors[1]
    assert fitted.predict(x)[400] != fitted.predict(SERIES)[400]


def test_a_classifier_leaves_them_out():
    labels = np.arange(60) % 2
    clean = np.sin(np.outer(0.5 + labels, np.arange(30))) + NOISE[:1800].reshape(60, 30) / 9
    x = clean.copy()
    x[7, 3] = 1000
    with pytest.warns(WildValueWarning):
        fitted = ReservoirClassifier(n_neurons=30).fit(x[:40], labels[:40])
    assert fitted.wild_values_ == [("X", 7, 3, 0, 1000)]
    assert fitted.score(clean[40:], labels[40:]) == 1


def test_masked_targets_are_neither_fitted_nor_scored():
    x, missing = SERIES[:-1], NOISE[:1499] > 0
    y = np.ma.masked_invalid(np.where(missing, np.nan, SERIES[1:]))
    fitted = linear().fit(x, y)
    assert fitted.score(x, y) > 0.9999
    assert fitted.refit(x, y).partial_fit(x, y).score(x, SERIES[1:]) > 0.9999
    online = linear(online=True).fit(x, x**2)
    assert np.array_equal(online.predict(x, np.ma.masked_all(1499)), online.predict(x))
    with pytest.raises(InputError, match="1499 rows of missing or wild values"):
        linear().fit(x, np.ma.masked_all(1499))


def test_the_penalty_is_saved(tmp_path):
    fitted = linear().fit(SERIES[:-1], SERIES[1:])
    fitted.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").ridge_ == fitted.ridge_ > 0
