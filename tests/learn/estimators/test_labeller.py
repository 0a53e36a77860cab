import numpy as np
import pytest

from bitpond.learn import ReservoirLabeller, ReservoirRegressor, load, nmse
from bitpond.model import InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
PITCHES = {"sit": 0.25, "walk": 0.8, "run": 1.9}


def activity(runs, seed):
    """A stream whose pitch changes with its label, and whose level and power do not."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.resize(list(PITCHES), runs), rng.integers(100, 200, runs)).astype(object)
    phases = np.cumsum([PITCHES[label] for label in labels])
    return np.sin(phases) + rng.normal(0, 0.3, len(labels)), labels


def changes(labels):
    return np.count_nonzero(labels[1:] != labels[:-1])


@pytest.mark.parametrize("kind", ["stochastic", "fixed", "delay"])
def test_it_follows_a_stream_and_does_not_flicker(kind, tmp_path):
    x, truth = activity(21, 1)
    ReservoirLabeller(kind, n_neurons=50).fit(*activity(15, 0)).save(tmp_path / "m.json")
    fitted = load(tmp_path / "m.json")
    named, chances = fitted.predict(x), fitted.predict_proba(x)
    assert fitted.score(x, truth) == np.mean(named == truth) > 0.9
    assert changes(named) <= changes(truth) + 4
    assert np.array_equal(fitted.classes_[chances.argmax(axis=1)], named)
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(named == truth), abs=0.06)


def test_rows_with_no_label_are_not_fitted_and_answers_may_be_sparse():
    (x, labels), unseen = activity(15, 0), activity(9, 1)
    blank = np.arange(len(x)) % 300 < 100
    x[blank], labels[blank] = np.sin(0.8 * np.arange(blank.sum())), None
    numbers = np.ma.masked_array(np.unique(labels.astype(str), return_inverse=True)[1], blank)
    named, numbered = (
        ReservoirLabeller(n_neurons=50, every=4).fit(x, y) for y in (labels, numbers)
    )
    assert named.design_.core == numbered.design_.core
    assert list(named.classes_) == sorted(PITCHES)
    assert named.score(*unseen) > 0.88
    assert len(named.design_.core.model().run(np.zeros((40, 1), int)).outputs) == 10


def test_strangers_in_a_stream_are_none_of_these():
    fitted = ReservoirLabeller(n_neurons=50, reject=0.02).fit(*activity(15, 0))
    assert fitted.score(*activity(9, 1)) > 0.85
    assert np.mean(fitted.predict(np.random.default_rng(0).normal(0, 0.05, 500)) == "none") > 0.9


@pytest.mark.parametrize(
    ("y", "complaint"),
    [(["a"] * 50, "only one class"), ([None] * 50, "0 sample"), (["a", "b"], r"y \(2,\)")],
)
def test_bad_labels_name_the_cause(y, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirLabeller().fit(np.arange(50), y)


def worn(count, seed):
    """Sequences of any length whose pitch rises with their wear."""
    rng = np.random.default_rng(seed)
    wear = rng.uniform(100, 200, count)
    times = [np.arange(rng.integers(40, 80)) + rng.uniform(0, 99) for _ in wear]
    waves = [np.sin(t * w / 200) for t, w in zip(times, wear, strict=True)]
    return [wave + rng.normal(0, 0.1, len(wave)) for wave in waves], wear


@pytest.mark.parametrize("settings", [{}, {"kind": "fixed", "wiring": "random"}])
def test_one_number_for_each_sequence(settings, tmp_path):
    xs, wear = worn(60, 1)
    ReservoirRegressor(n_neurons=40, **settings).fit(*worn(80, 0)).save(tmp_path / "m.json")
    fitted = load(tmp_path / "m.json")
    assert fitted.predict(xs).shape == (60,)
    assert fitted.score(xs, wear) == pytest.approx(1 - nmse(fitted.predict(xs), wear))
    assert fitted.score(xs, wear) > 0.95
    with pytest.raises(InputError, match="only be fitted anew"):
        fitted.refit(xs, wear)


def test_a_3d_array_takes_a_number_for_each_sequence_or_for_each_row():
    x = np.random.default_rng(0).normal(size=(40, 10, 1))
    small = ReservoirRegressor(n_neurons=8)
    for y in (x.mean(axis=(1, 2)), x.mean(axis=1), x[..., 0]):
        assert np.shape(small.fit(x, y).predict(x)) == y.shape
        assert small.score(x, y) > 0.95
    with pytest.raises(InputError, match="online does not apply"):
        ReservoirRegressor(online=True).fit(x, np.arange(40))
