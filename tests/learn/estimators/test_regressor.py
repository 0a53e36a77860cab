import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from bitpond.learn import ReservoirRegressor, load, mackey_glass, narma10, nmse
from bitpond.learn.baselines import LinearBaseline
from bitpond.model import ClippingWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
SERIES = mackey_glass(1500)


def small(**settings):
    return ReservoirRegressor(**{"n_neurons": 40} | settings)


def errors(x, y, **settings):
    """The test errors of a design, the linear baseline and repeating the input."""
    x, cut = x.reshape(len(x), -1), len(x) * 3 // 4
    estimator = ReservoirRegressor(**settings).fit(x[:cut], y[:cut])
    linear = LinearBaseline().fit([x[:cut]], [y[:cut, None]], estimator.washout_)
    return [nmse(p[cut:], y[cut:]) for p in (estimator.predict(x), linear.predict(x), x[:, 0])]


def test_the_generators_follow_their_equations():
    u, y = narma10(3000, seed=3)
    t = np.arange(10, 3000)
    past = np.convolve(y, np.ones(10))[t - 1]
    assert y[t] == pytest.approx(
        0.3 * y[t - 1] + 0.05 * y[t - 1] * past + 1.5 * u[t - 9] * u[t] + 0.1
    )
    assert max(narma10(20_000, seed)[1].max() for seed in range(5)) <= 1.2
    assert nmse(SERIES[:-1], SERIES[1:]) == pytest.approx(0.022, rel=0.1)


@pytest.mark.parametrize(("kind", "bound"), [("stochastic", 0.012), ("fixed", 0.006)])
def test_growth_learns_narma10(kind, bound):
    own, linear, _ = errors(*narma10(3000, seed=11), kind=kind, n_neurons=100)
    assert own < bound < 0.1 < linear


def test_random_wiring_beats_a_linear_filter_twenty_steps_ahead():
    own, linear, _ = errors(SERIES[:-20], SERIES[20:], wiring="random")
    assert own < linear / 5


@pytest.mark.parametrize("steps", [300, 2000])
@pytest.mark.parametrize("shape", ["noise", "walk", "trend", "season"])
def test_it_is_no_worse_than_the_baselines_where_it_cannot_be_better(shape, steps):
    t, noise = np.arange(steps), np.random.default_rng(5).normal(size=steps)
    x = {
        "noise": noise,
        "walk": noise.cumsum(),
        "trend": 1e6 + t + 9 * np.sin(t / 3) + noise,
        "season": 5 * (t % 24 < 5) + noise,
    }[shape]
    own, *baselines = errors(x[:-1], x[1:], n_neurons=80)
    assert own < 1.1 * min(baselines)


def test_a_trend_is_differenced_on_the_chip_and_not_clipped(recwarn):
    x = np.arange(9000) + 20 * np.sin(np.arange(9000) / 5)
    estimator = small().fit(x[:999], x[1:1000])
    assert estimator.design_.core.differenced == (0,)
    assert np.abs(estimator.predict(x[:-1]) - x[1:])[50:].max() < 0.1
    assert np.abs(estimator.generate(x[:1000], 100) - x[1000:1100]).max() < 2
    assert not [w for w in recwarn if w.category is ClippingWarning]


@pytest.mark.parametrize("radius", [0.3, 0.9, 1.4])
def test_random_wiring_reports_the_radius_that_it_achieved(radius):
    estimator = small(wiring="random", spectral_radius=radius).fit(SERIES[:-1], SERIES[1:])
    assert estimator.spectral_radius_ == pytest.approx(radius, abs=0.02)


def test_own_matrices_leave_nothing_to_chance():
    own = {"W": np.roll(np.eye(30), 1, 0) * 0.8, "W_in": np.resize([0.5, -0.5, 0.9], 30)}
    a, b = (small(random_state=None, **own).fit(SERIES[:-1], SERIES[1:]) for _ in range(2))
    assert a.design_ == b.design_
    assert a.transform(SERIES).shape == (1500, 30)
    assert a.spectral_radius_ == pytest.approx(0.8, abs=0.02)


def test_the_seed_decides_the_design():
    a, b, c = (small(random_state=s).fit(SERIES[:-9], SERIES[9:]).design_.core for s in (1, 1, 2))
    assert a == b != c


def test_units_do_not_matter():
    scaled = SERIES * 1e-9 - 3e-7
    assert errors(scaled[:-9], SERIES[9:] * 1e12, n_neurons=60)[0] < 0.01


def test_no_state_leaks_between_sequences():
    parts = [SERIES[:7], SERIES[100:129], SERIES[200:201], SERIES[300:]]
    estimator = small().fit(parts, [part**2 for part in parts])
    for together, part in zip(estimator.predict(parts), parts, strict=True):
        assert np.array_equal(together, estimator.predict(part))
    assert [states.shape for states in estimator.transform(parts[:3])] == [
        (7, 40),
        (29, 40),
        (1, 40),
    ]


def test_several_targets_and_horizons():
    targets = np.column_stack([SERIES[1:-9], SERIES[10:]])
    estimator = small(n_neurons=60).fit(SERIES[:1000], targets[:1000])
    assert nmse(estimator.predict(SERIES[:-10])[1000:], targets[1000:]) < 0.005


def test_free_running_follows_the_series():
    estimator = small(n_neurons=80).fit(SERIES[:1199], SERIES[1:1200])
    assert nmse(estimator.generate(SERIES[:1200], 150), SERIES[1200:1350]) < 0.02


def test_free_running_says_what_cannot_be_fed_back():
    estimator = small().fit(np.column_stack([SERIES[:-1], narma10(1499)[0]]), SERIES[1:])
    with pytest.raises(InputError, match="input 'x1' cannot be fed back"):
        estimator.generate(np.zeros((5, 2)), 3)


def test_training_noise_makes_a_design_less_sensitive_to_noise():
    noisy = SERIES + np.random.default_rng(0).normal(0, 0.02, 1500)
    plain, hardened = (small(noise=noise).fit(SERIES[:-1], SERIES[1:]) for noise in (0, 0.03))
    assert (
        1 - hardened.score(noisy[:-1], SERIES[1:]) < (1 - plain.score(noisy[:-1], SERIES[1:])) / 2
    )


def test_a_design_loaded_in_a_new_process_works_the_same(tmp_path):
    estimator = small(kind="fixed").fit(SERIES[:-1], SERIES[1:])
    estimator.save(tmp_path / "m.json")
    script = (
        "import numpy as np; from bitpond.learn import *;"
        "e, x = load('m.json'), mackey_glass(1500);"
        "np.savez('out', e.predict(x), e.transform(x), e.generate(x, 9), e.score(x[:-1], x[1:]))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = [
        estimator.predict(SERIES),
        estimator.transform(SERIES),
        estimator.generate(SERIES, 9),
    ]
    expected.append(estimator.score(SERIES[:-1], SERIES[1:]))
    for want, got in zip(expected, np.load(tmp_path / "out.npz").values(), strict=True):
        assert np.array_equal(want, got)
    assert load(tmp_path / "m.json").get_params() == estimator.get_params()


def test_memory_does_not_grow_with_rows_times_neurons():
    u, y = narma10(200_000)
    tracemalloc.start()
    ReservoirRegressor(wiring="random").fit(u, y).predict(u)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 * 200 * 8 / 3


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"washout": 2000}, "washout of 2000 leaves 0 of 1500"),
        ({"length": 100}, "stream length must be one of"),
        ({"kind": "analog"}, "kind must be one of"),
        ({"n_neurons": 10**6}, "n_neurons must be from 1 to 8,192"),
        ({"n_neurons": 2.5}, "whole number"),
        ({"embedding": 40}, "takes 40 delay neurons"),
        ({"wiring": "random", "spectral_radius": 15}, "the limit is 16"),
        ({"wiring": "random", "leak": 0}, "leak must be"),
        ({"W": np.eye(3)}, "both W and W_in"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_name_the_cause(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        small(**settings).fit(SERIES, SERIES)


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_values_that_are_not_finite_are_refused_by_row_and_column(value, name):
    x = np.ones((50, 2))
    x[17, 1] = value
    with pytest.raises(InputError, match=f"X has {name} in row 17, column 1"):
        small().fit(x, np.ones(50))


@pytest.mark.parametrize(
    "settings", [{"n_neurons": 1}, {"fan_in": 1}, {"fan_in": 16}, {"length": 16}]
)
def test_extreme_settings_and_constant_inputs_still_fit(settings):
    x = np.column_stack([SERIES, np.full(1500, 3.0)])
    assert errors(x[:-1], SERIES[1:], **{"n_neurons": 20} | settings)[0] < 0.03
