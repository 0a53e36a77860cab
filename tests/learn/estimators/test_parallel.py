"""Training for the parallel engine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitpond.learn import ReservoirRegressor
from bitpond.learn.datasets import mackey_glass
from bitpond.learn.growth.digits import Digits
from bitpond.learn.readout.digits import digit_counts, leading_digits
from bitpond.model import Fixed, InputError
from bitpond.model.engines.parallel.graph import Multiply, Table

SERIES = mackey_glass(1520)
X, Y = SERIES[:-20, None], SERIES[20:]


@given(st.integers(-(2**15), 2**15))
def test_leading_digits_reach_a_number_with_the_fewest(number):
    count = int(digit_counts(np.array(number)))
    assert leading_digits(np.array(number), count) == number
    assert not count or leading_digits(np.array(number), count - 1) != number


@given(st.lists(st.floats(-2, 2), min_size=1, max_size=6), st.integers(6, 12))
def test_every_option_is_held_exactly(weights, width):
    rounding = Digits(arithmetic := Fixed(width=width))
    options = rounding.options(np.array(weights), np.eye(len(weights)), None)
    shares, gains = rounding.integers(options)
    assert len(options)
    assert np.array_equal(shares * gains[:, None] / arithmetic.weight_unit / 256, options)
    assert np.abs(shares).sum(axis=1).max() <= arithmetic.weight_budget


@pytest.mark.parametrize("kind", ["fixed", "stochastic"])
def test_the_design_takes_a_row_a_clock_with_few_adders(kind):
    model = ReservoirRegressor(kind, 30, engine="parallel").fit(X[:1200], Y[:1200])
    assert np.mean((model.predict(X) - Y)[1200:] ** 2) < 0.005 * Y.var()
    engine, core = model.design_.engine_for(), model.design_.core
    assert (engine.name, engine.period) == ("parallel", 1)
    if kind == "fixed":
        assert not any(isinstance(op, Table) for op in engine.schedule.ops)
        assert core.reservoir.arithmetic.width < 12
    assert digit_counts(core.readout.weights).mean() < 2.5
    assert digit_counts(model.refit(X, Y).design_.core.readout.weights).mean() < 3.5


def test_products_stay_within_their_limit():
    u = np.random.default_rng(0).uniform(-1, 1, (1500, 4))
    y = (u * np.roll(u, 1, axis=1)).sum(axis=1)  # four products would suit it
    u = u * [1, 3, 9, 27]  # columns of one spread would be paired as I and Q
    model = ReservoirRegressor("fixed", 30, engine="parallel", products=2).fit(u, y)
    assert 1 <= sum(isinstance(op, Multiply) for op in model.design_.engine_for().schedule.ops) <= 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [({"engine": "parallel", "online": True}, "cannot learn"), ({"engine": "x"}, "serial, paral")],
)
def test_wrong_settings_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirRegressor(**settings).fit(X, Y)
