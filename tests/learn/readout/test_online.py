import numpy as np
import pytest

from bitpond.learn import ReservoirRegressor, load, mackey_glass, memory_capacity, narma10, nmse
from bitpond.learn.readout.fit import FULL_POWER
from bitpond.learn.readout.online import Rls
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model import InputError, Mark, Stdp

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
U, Y = narma10(12_000, seed=4)
CHANGED = 0.7 * Y + 0.3 * np.roll(U, 3)


def test_rls_equals_the_textbook_recursion():
    rng = np.random.default_rng(0)
    x, y = np.column_stack([rng.normal(size=(200, 4)), np.ones(200)]), rng.normal(size=(200, 1))
    inverse = np.linalg.inv(x[:20].T @ x[:20])
    weights = inverse @ x[:20].T @ y[:20, 0]
    for row, target in zip(x[20:], y[20:, 0], strict=True):
        gain = inverse @ row / (0.97 + row @ inverse @ row)
        weights += gain * (target - row @ weights)
        inverse = (inverse - np.outer(gain, row @ inverse)) / 0.97
    rls = Rls(Moments(4).add(x[:20, :4], y[:20]), [])
    for part in np.split(np.arange(20, 200), [1, 50]):
        rls.update(x[part, :4], y[part], 0.97)
    assert Ridge(rls.moments, 1e-22 * FULL_POWER).weights(0, 4) == pytest.approx(weights[:4])


@pytest.mark.parametrize("reloaded", [False, True])
def test_partial_fit_follows_a_change_whatever_the_chunks(reloaded, tmp_path):
    def followed(chunks):
        estimator = ReservoirRegressor(n_neurons=50, forgetting=0.998).partial_fit(
            U[:2000], Y[:2000]
        )
        assert nmse(estimator.predict(U)[9000:], CHANGED[9000:]) > 0.3
        if reloaded:
            estimator.save(tmp_path / "m.json")
            estimator = load(tmp_path / "m.json")
        for part in np.split(np.arange(2000, 7000), chunks):
            estimator.partial_fit(U[part], CHANGED[part])
        return nmse(estimator.predict(U)[9000:], CHANGED[9000:])

    whole, pieces = followed([2000]), followed([2000, 2001, 2007, 4000])
    assert whole == pytest.approx(pieces, rel=0.02)
    assert whole < 0.03


@pytest.mark.parametrize("stdp", [False, True])
def test_lms_on_the_chip_follows_a_change_and_never_sees_a_target_early(stdp):
    estimator = ReservoirRegressor(n_neurons=80, online=True, stdp=stdp).fit(U[:3000], Y[:3000])
    frozen, learning = estimator.predict(U), estimator.predict(U, CHANGED)
    assert nmse(learning[9000:], CHANGED[9000:]) < nmse(frozen[9000:], CHANGED[9000:]) / 3
    other = np.where(np.arange(len(U)) < 500, CHANGED, 0)
    assert np.array_equal(estimator.predict(U, other)[:501], learning[:501])


def test_a_forecaster_teaches_itself_from_its_input():
    x = mackey_glass(1000)
    estimator = ReservoirRegressor(n_neurons=20, online=True).fit(x[:-1], x[1:])
    assert np.array_equal(estimator.predict(x[:-1]), estimator.predict(x[:-1], x[1:]))
    assert not np.array_equal(
        estimator.predict(x), estimator.design_.predict(x, freeze=Mark.FREEZE_READOUT)[:, 0]
    )
    with pytest.raises(InputError, match="horizon of 0 or 1"):
        estimator.fit(x[:-5], x[5:])


def test_a_million_steps_of_stdp_neither_kill_nor_saturate_nor_end_forgetting():
    core = ReservoirRegressor(stdp=Stdp(rate=0.1)).fit(U[:2000], Y[:2000]).design_.core
    rng, model = np.random.default_rng(0), core.model()
    swing = np.sin(np.arange(1_000_000) / 30_000)
    model.run((15_000 * (swing + rng.uniform(-1, 1, len(swing)))).astype(int)[:, None])
    learnt = model.learnt()
    assert np.mean(learnt.reservoir.weights != core.reservoir.weights) > 0.4
    rows, frozen = rng.integers(-25_000, 25_000, (600, 1)), [Mark.FREEZE_SYNAPSES] * 600
    warm, cold = (
        m.run(rows, frozen, states=True).states[100:] / 2**15 for m in (model, learnt.model())
    )
    assert warm.std(axis=0).min() > 0.02
    assert np.mean(np.abs(warm) > 0.98) < 0.001
    assert np.abs(warm - cold).max() <= 8 / 128  # counts of the 256-bit stream


def test_memory_capacity_of_a_delay_line_and_of_noise():
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 5000)
    line = np.column_stack([np.roll(u, k) for k in range(1, 21)])
    assert memory_capacity(line, u, 40) == pytest.approx(20, abs=0.05)
    assert memory_capacity(rng.normal(size=(5000, 200)), u, 40) == pytest.approx(0, abs=0.02)
