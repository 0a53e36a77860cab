import numpy as np
import pytest
from scipy.signal import lfilter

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
    estimator = ReservoirClassifier(n_neurons=20, wiring="random").fit(x[:80], labels[:80])
    assert estimator.design_.core.segments > 1
    assert estimator.score(x[80:], labels[80:]) == 1
    assert (
        ReservoirClassifier(n_neurons=60).fit(x[:80], labels[:80]).score(x[80:], labels[80:]) == 1
    )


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
        ReservoirClassifier(wiring="random", segments=1, embedding=depth).fit(
            tones[:200], labels[:200]
        )
        for depth in (None, 0)
    )
    assert chosen.score(tones[200:], labels[200:]) > 0.9 > without.score(tones[200:], labels[200:])


def echoes(count, seed):
    """Noise with an echo 60 or 90 rows later, which a short memory cannot tell apart."""
    noise, labels = np.random.default_rng(seed).normal(size=(count, 400)), np.arange(count) % 2
    smooth = lfilter(np.ones(8), 1, noise)
    return [s + np.roll(s, 60 + 30 * n) for s, n in zip(smooth, labels, strict=True)], labels


def test_a_grown_network_reads_far_back():
    (xs, labels), unseen = echoes(60, 0), echoes(60, 1)
    grown, random = (
        ReservoirClassifier(n_neurons=60, wiring=wiring).fit(xs, labels)
        for wiring in ("grown", "random")
    )
    assert grown.score(*unseen) > 0.9 > 0.75 > random.score(*unseen)
    assert (grown.design_.core.reservoir.neurons, grown.design_.core.segments) == (60, 1)


def test_settings_of_random_wiring_ask_for_it():
    xs, labels = tones(20, 0)
    implied, named = (
        ReservoirClassifier(n_neurons=9, leak=0.5, wiring=wiring).fit(xs, labels).design_.core
        for wiring in ("grown", "random")
    )
    assert implied == named


def overlapping(count, seed, share=0.5):
    """Two classes whose levels differ by about as much as a sequence's own level varies."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(count) < share).astype(int)
    return rng.normal(size=(count, 12)) + (1.5 * labels + rng.normal(size=count))[:, None], labels


@pytest.mark.parametrize("wiring", ["grown", "random"])
def test_probabilities_are_calibrated(wiring, tmp_path):
    x, labels = overlapping(4000, 1)
    fitted = ReservoirClassifier(n_neurons=20, wiring=wiring).fit(*overlapping(400, 0))
    fitted.save(tmp_path / "m.json")
    chances = load(tmp_path / "m.json").predict_proba(x)[:, 1]
    assert np.array_equal(chances > 0.5, fitted.predict(x))
    for low in (0, 0.25, 0.5, 0.75):
        band = (low <= chances) & (chances < low + 0.25)
        assert labels[band].mean() == pytest.approx(chances[band].mean(), abs=0.1)


@pytest.mark.parametrize("wiring", ["grown", "random"])
def test_class_weights_save_a_rare_class(wiring, tmp_path):
    x, labels = overlapping(2000, 1)
    found = []
    for weights in (None, "balanced", {1: 20}):
        estimator = ReservoirClassifier(n_neurons=20, wiring=wiring, class_weight=weights)
        found.append(estimator.fit(*overlapping(400, 0, 0.06)).predict(x)[labels == 1].mean())
    assert found[0] < 0.3 < 0.55 < min(found[1:])
    estimator.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").fit(*overlapping(400, 0, 0.06)).design_ == estimator.design_
    with pytest.raises(InputError, match="names 2, which is not a class"):
        estimator.set_params(class_weight={2: 1}).fit(x, labels)


@pytest.mark.parametrize("kind", ["stochastic", "delay"])
def test_none_of_these_is_the_answer_to_strangers(kind):
    (xs, labels), (unseen, truth) = tones(150, 0), tones(300, 1)
    fitted = ReservoirClassifier(kind, n_neurons=60, reject=0.05).fit(xs, labels)
    assert fitted.classes_[-1] == "none"
    assert 0.88 < fitted.score(unseen, truth) < 1
    noise = np.random.default_rng(2).normal(size=(40, 40, 1))
    for strangers in (0.7 * noise, noise / 20, np.sin(1.4 * np.arange(40))[:, None] + noise / 5):
        assert np.mean(fitted.predict(strangers) == "none") > 0.8
