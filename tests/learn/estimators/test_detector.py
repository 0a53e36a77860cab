import functools

import numpy as np
import pytest
from scipy.signal import lfilter

from bitpond.learn import ReservoirDetector, load
from bitpond.model import InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")


def ringing(rows, seed, frequency=0.1):
    noise = np.random.default_rng(seed).normal(size=(2, rows + 500))
    x = lfilter([1], [1, -2 * 0.995 * np.cos(2 * np.pi * frequency), 0.995**2], noise[0])
    return (x / 12 + 0.1 * noise[1])[500:]


def pulses(gaps, seed):
    x = np.zeros(sum(gaps))
    x[np.cumsum(gaps)[:-1]] = 1
    noise = np.random.default_rng(seed).normal(0, 0.01, len(x))
    return np.convolve(x, np.hanning(7), "same") + noise


@functools.cache
def fitted(**settings):
    return ReservoirDetector(**settings).fit(ringing(30_000, 0))


@pytest.mark.parametrize("fault", ["shifted", "tone", "noisy", "stuck"])
def test_a_fault_that_keeps_the_rms_raises_the_alarm(fault):
    normal, time = ringing(5000, 1), np.arange(5000)
    faulty = {
        "shifted": ringing(5000, 1, 0.103),
        "tone": normal + 0.1 * np.sin(2.1 * time),
        "noisy": normal + 0.15 * np.random.default_rng(2).normal(size=5000),
        "stuck": np.ones(5000),
    }[fault]
    share = np.clip((time - 3000) / 100, 0, 1)
    x = normal * (1 - share) + faulty * share * np.sqrt(np.mean(normal**2) / np.mean(faulty**2))
    alarms = np.flatnonzero(fitted().detect(x)[:, 1])
    assert len(alarms)
    assert alarms[0] > 3000
    assert np.diff(alarms).min() == 201


@pytest.mark.parametrize(("rate", "least"), [(1e-5, 0), (0.05, 0.005)])
def test_fresh_normal_rows_keep_to_the_stated_rate(rate, least):
    strange = fitted(false_alarm_rate=rate).predict(ringing(200_000, 3)) == -1
    assert least <= strange.mean() <= 2 * rate


def test_a_pulse_out_of_turn_scores_above_all_others():
    rng = np.random.default_rng(0)
    detector = ReservoirDetector().fit(pulses(rng.integers(76, 84, 200), 0))
    gaps = rng.integers(76, 84, 60)
    gaps[40] = 50
    worst = detector.score_samples(pulses(gaps, 1)).argmin()
    assert 0 <= worst - gaps[:41].sum() < 160


@pytest.mark.parametrize("decimate", [1, 16])
@pytest.mark.parametrize("ranges", [None, (0, 4095)])
def test_one_sample_far_out_of_range_is_an_anomaly_even_while_settling(decimate, ranges):
    codes = np.rint(2000 + 150 * ringing(40_000, 0))
    detector = ReservoirDetector(n_neurons=20, decimate=decimate, ranges=ranges).fit(codes)
    x = codes[:1003].copy()
    assert (detector.predict(x) == 1).all()
    x[47] = 4000
    assert 47 <= detector.detect(x)[:, 1].argmax() <= 47 + decimate


def test_only_a_signal_with_nothing_but_noise_at_high_frequencies_is_decimated():
    time = np.arange(40_000)
    slow = np.sin(time / 40) + np.random.default_rng(0).normal(0, 0.02, len(time))
    factors = [
        ReservoirDetector(n_neurons=16).fit(x).design_.core.ports.rows_per_step
        for x in (slow, slow + 0.02 * np.sin(2 * time), ringing(40_000, 0))
    ]
    assert factors == [4, 1, 1]


@pytest.mark.parametrize("x", [np.ones(6000), np.sin(0.13 * np.arange(6000))])
def test_a_signal_with_no_noise_gives_no_false_alarm(x):
    assert (ReservoirDetector().fit(x[:4000]).predict(x[777:]) == 1).all()


def test_channels_that_stop_agreeing_are_noticed():
    def pair(seed, other):
        noise = np.random.default_rng(seed).normal(0, 0.1, 9000)
        return np.column_stack([ringing(9000, seed), ringing(9000, other) + noise, np.ones(9000)])

    detector = ReservoirDetector().fit([pair(0, 0), pair(1, 1)])
    same, apart = detector.predict([pair(2, 2), pair(2, 3)])
    assert (same == -1).mean() < 0.001 < 0.5 < (apart == -1).mean()


def test_a_saved_detector_gives_the_same_scores(tmp_path):
    fitted().save(tmp_path / "d.json")
    again, x = load(tmp_path / "d.json"), ringing(1500, 5, 0.2)
    assert np.array_equal(again.decision_function(x), fitted().decision_function(x))
    assert np.array_equal(again.decision_function(x) < 0, again.predict(x) == -1)
    assert np.array_equal(again.decision_function(x), again.score_samples(x) - again.offset_)
    assert np.unique(again.predict(x)).tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"false_alarm_rate": 0}, "false-alarm rate"),
        ({"hold_off": -1}, "hold-off"),
        ({"decimate": 3}, "decimate"),
        ({"decimate": 256}, "too little data"),
        ({"n_neurons": 3}, "n_neurons"),
        ({"kind": "delay"}, "kind"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirDetector(**settings).fit(ringing(2000, 0))
