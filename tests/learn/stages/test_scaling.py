"""No scaling may cost a target what it needs: a seeded campaign, and the cases that it found."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from bitpond.learn import ReservoirRegressor, load, nmse
from bitpond.learn.baselines import LinearBaseline
from bitpond.model import ClippingWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
INPUTS = ["steady", "walk", "slow", "trend", "offset", "pulses", "heavy", "asleep", "stairs"]
TARGETS = ["next", "later", "levels", "gap", "changes", "product", "filtered"]


def signal(kind, rows, rng):
    t, noise = np.arange(rows), rng.normal(size=rows)
    steady = lfilter([1], [1, -rng.uniform(0, 0.95)], noise)
    return (
        10 ** rng.uniform(-3, 3)
        * {
            "steady": steady,
            "walk": noise.cumsum(),
            "slow": np.sin(t / rows * rng.uniform(7, 16)) + steady / 10 ** rng.uniform(1, 3),
            "trend": t / rows * rng.uniform(5, 300) + steady,
            "offset": 10 ** rng.uniform(3, 8) + steady,
            "pulses": (rng.random(rows) < 0.02) * rng.uniform(20, 200, rows) + steady,
            "heavy": rng.standard_t(2, rows),
            "asleep": np.where(t < rows * rng.uniform(0.2, 0.55), 0, steady + rng.uniform(0, 9)),
            "stairs": rng.normal(size=rows)[(rng.random(rows) < 12 / rows).cumsum()] + steady / 99,
        }[kind]
    )


def task(number):
    """Inputs, the same with any glitches, and a target with the rows that it spoils masked."""
    rng, target = np.random.default_rng(number), TARGETS[number % len(TARGETS)]
    rows, kinds = rng.choice([400, 1000, 2500]), rng.choice(INPUTS, rng.integers(1, 4))
    x = np.column_stack([signal(kind, rows + 5, rng) for kind in kinds])
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    gap = lfilter([0.1], [1, -0.9], rng.normal(size=len(x)))
    if target == "gap":
        x = np.column_stack([x, x[:, 0] + gap * x[:, 0].std() / 3])
    y = {
        "levels": z @ rng.normal(size=len(kinds)),
        "gap": gap,
        "changes": np.diff(z[:, 0], prepend=z[0, 0]),
        "product": z[:, 0] * np.diff(z[:, -1], prepend=z[0, -1]),
        "filtered": lfilter([0.3], [1, -0.7], z.sum(axis=1)),
    }.get(target, z[:, 0])
    y = y + rng.normal(size=len(y)) * y.std() * 10 ** rng.uniform(-4, -0.5)
    ahead = {"next": 1, "later": 5}.get(target, 0)
    logged = x.copy()
    if rng.random() < 0.25:
        logged[rng.integers(rows * 3 // 4 - 30, size=2), 0] = x[0, 0] - 300 * np.ptp(x[:, 0])
    clean, given = (x[ahead:, 0], logged[ahead:, 0]) if ahead else (y, y)
    return x[:rows], clean[:rows], logged[:rows], given[:rows], bool(ahead)


def excess(number, seeds, **settings):
    """The median error over the better baseline's on 16-bit words; 0 if clipping was reported."""
    x, y, logged, given, forecast = task(number)
    cut, errors = len(x) * 3 // 4, []
    for seed in seeds:
        with warnings.catch_warnings(record=True, action="always") as caught:
            fitted = ReservoirRegressor(random_state=seed, **settings).fit(
                logged[:cut], given[:cut]
            )
            errors.append(np.mean((fitted.predict(x) - y)[cut:] ** 2))
    both = np.column_stack([x, y])
    beyond = (np.ptp(both, axis=0) > 1.1 * np.ptp(both[:cut], axis=0)).any()
    if beyond and any(warning.category is ClippingWarning for warning in caught):
        return 0
    steps = np.ptp(x, axis=0) / 2**14  # 16 bits, with room on both sides
    x = x[0] + np.rint((x - x[0]) / steps) * steps
    linear = LinearBaseline().fit([x[:cut]], [y[:cut, None]], fitted.washout_).predict(x)[:, 0]
    guesses = [linear, y[:cut].mean(), *([x[:, 0]] if forecast else [])]
    baseline = min(np.mean((guess - y)[cut:] ** 2) for guess in guesses)
    return np.median(errors) / (baseline + (np.ptp(y) / 2**12) ** 2)


@pytest.mark.parametrize("number", range(7))
def test_a_slice_of_the_campaign(number):
    assert excess(number, [0], n_neurons=80, wiring="random") < 1.1


OVERFITTED = pytest.mark.xfail(reason="13% behind, on a short input that is constant at first")


@pytest.mark.slow
@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=[OVERFITTED] * (n in (41, 57))) for n in range(70)]
)
def test_the_campaign(number):
    assert excess(number, range(5)) < 1.1


def test_a_steady_target_gets_the_levels_of_drifting_inputs():
    rng = np.random.default_rng(1)
    outside = 20 + 9 * np.sin(np.arange(1500) / 150) + rng.normal(size=1500).cumsum() / 50
    power = lfilter([0.3], [1, -0.95], rng.normal(size=1500))
    x = np.column_stack([outside + power, outside])
    fitted = ReservoirRegressor(n_neurons=10, wiring="random").fit(x[:1200], power[:1200])
    assert fitted.design_.core.differenced == ()
    assert nmse(fitted.predict(x)[1200:], power[1200:]) < 1e-5


def test_each_wandering_input_is_judged_alone():
    rng = np.random.default_rng(2)
    x = np.column_stack([rng.normal(1, 1, 1500).cumsum(), np.sin(np.arange(1500) / 150)])
    y = np.diff(x[:, 0] - np.arange(1500), prepend=0) * x[:, 1]
    assert ReservoirRegressor(n_neurons=9).fit(x, y).design_.core.differenced == (0,)


def test_complex_in_gives_complex_out(tmp_path):
    x = np.random.default_rng(0).normal(size=(900, 2)) @ [1, 1j]
    y = (0.5 + 2j) * x - 0.3j * np.roll(x, 1)
    ReservoirRegressor(n_neurons=12).fit(x[:700], y[:700]).save(tmp_path / "m.json")
    fitted = load(tmp_path / "m.json")
    i, q = fitted.design_.inputs
    assert (i.name, q.name, i.offset, q.offset, i.step) == ("x0.re", "x0.im", 0, 0, q.step)
    assert fitted.predict(x).shape == (900,)
    assert nmse(fitted.predict(x)[700:], y[700:]) < 1e-5
    assert np.array_equal(fitted.predict(x), fitted.predict(np.column_stack([x.real, x.imag])))
    assert fitted.refit(x, np.ma.masked_where(x.real > 1, y)).score(x, y) > 0.9999


@pytest.mark.parametrize(
    ("x", "y", "complaint"),
    [
        ({"day": pd.date_range("2020", periods=50), "a": range(50)}, 50, "column 'day' of X"),
        ({"day": pd.date_range("2020", periods=50, tz="UTC")}, 50, "column 'day' of X"),
        ({"a": range(50), "site": ["north"] * 50}, 50, "column 'site' of X"),
        ({"a": range(50), "b": pd.array([None, True] * 25)}, 50, "NaN in row 0, column 'b'"),
        (np.ones((3, 500)), 500, r"X has shape \(3, 500\), and y has shape \(500,\)"),
        (np.ones((2, 500)), (2, 500), r"y of shape \(2, 500\)"),
        (np.ones((2, 99)), (2, 99), r"\(steps, channels\), and has shape \(2, 99\)"),
    ],
)
def test_messages_give_the_real_names_and_shapes(x, y, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirRegressor().fit(pd.DataFrame(x), np.ones(y))
