import numpy as np
import pytest

from bitpond.learn import ReservoirClassifier, load
from bitpond.learn.baselines import pooled_baseline
from bitpond.model import InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")


def tones(count, seed):
    """Sequences that differ in pitch, which their means do not show."""
    rng = np.random.default_rng(seed)
    pitches = {"low": 0.3, "middle": 0.9, "high": 2.0}
    labels = rng.choice(list(pitches), count)
    times = [np.arange(rng.integers(20, 60)) + rng.uniform(0, 99) for _ in labels]
    waves = [np.sin(pitches[label] * t) for label, t in zip(labels, times, strict=True)]
    return [wave[:, None] + rng.normal(0, 0.2, (len(wave), 1)) for wave in waves], labels


@pytest.mark.parametrize("kind", ["stochastic", "fixed"])
def test_it_hears_what_pooling_alone_cannot(kind, tmp_path):
    (xs, labels), (unseen, truth) = tones(120, 0), tones(100, 1)
    estimator = ReservoirClassifier(kind, n_neurons=60).fit(xs, labels)
    assert estimator.score(unseen, truth) >= 0.97
    assert np.mean(pooled_baseline(xs, labels, unseen, 1) == truth) < 0.6
    assert estimator.design_.core.segments == 1
    estimator.save(tmp_path / "m.json")
    assert np.array_equal(load(tmp_path / "m.json").predict(unseen), estimator.predict(unseen))


def test_segments_are_used_where_order_is_all_that_differs():
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 2
    x = rng.normal(0, 0.3, (120, 200))
    x[np.arange(120), 50 + 100 * labels] += 20
    estimator = ReservoirClassifier(n_neurons=20).fit(x[:80], labels[:80])
    assert estimator.design_.core.segments > 1
    assert estimator.score(x[80:], labels[80:]) == 1


def test_sequences_of_any_length_get_the_same_label_alone_or_together():
    estimator = ReservoirClassifier(n_neurons=30, segments=3).fit(*tones(40, 0))
    long = tones(1, 5)[0][0]
    parts = [long[:7], np.tile(long, (300, 1)), long[:1], long[:2]]
    together = estimator.decision_function(parts)
    assert np.array_equal(together, [estimator.decision_function([part])[0] for part in parts])


def test_bad_labels_and_channels_name_the_cause():
    xs, labels = tones(10, 0)
    with pytest.raises(InputError, match="only one class"):
        ReservoirClassifier().fit(xs, ["a"] * 10)
    with pytest.raises(InputError, match="10 sequences, and y has 9"):
        ReservoirClassifier().fit(xs, labels[1:])
    with pytest.raises(InputError, match="sequence 10 of X has 2 channels"):
        ReservoirClassifier().fit([*xs, np.ones((5, 2))], [*labels, "low"])


def test_a_raw_waveform_gets_a_delay_line():
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    tones = np.sin(np.outer(0.3 + 0.1 * labels, np.arange(30)) + rng.uniform(0, 7, (400, 1)))
    tones += rng.normal(0, 0.3, tones.shape)
    chosen, without = (
        ReservoirClassifier(segments=1, embedding=depth).fit(tones[:200], labels[:200])
        for depth in (None, 0)
    )
    assert chosen.score(tones[200:], labels[200:]) > 0.9 > without.score(tones[200:], labels[200:])
