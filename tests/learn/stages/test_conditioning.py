import warnings

import numpy as np
import pandas as pd
import pytest

from bitpond.learn import (
    ReservoirClassifier,
    ReservoirLabeller,
    ReservoirRegressor,
    load,
    mackey_glass,
    nmse,
)
from bitpond.model import InputError, engine_of

SERIES = np.ravel(mackey_glass(900))
CODES = np.rint(2500 * SERIES)
SMALL = {"n_neurons": 20, "wiring": "random", "kind": "fixed", "embedding": 6}


@pytest.mark.parametrize(
    ("scale", "span"), [(1, (0, 4095)), (16, (0, 65535)), (2048, (0, 2**23 - 1))]
)
def test_a_forecaster_takes_codes_as_they_are_with_no_multiplier(scale, span):
    x = CODES * scale
    plain, coded = (ReservoirRegressor(**SMALL, ranges=r).fit(x[:-1], x[1:]) for r in (None, span))
    with warnings.catch_warnings(action="error"):
        assert coded.design_.encode(np.array(span, float))[0].ravel().tolist() == list(span)
    assert nmse(coded.predict(x[:-1])[100:], x[101:]) < 1e-3
    assert nmse(coded.generate(x[:500], 10), x[500:510]) < 0.1
    assert nmse(coded.refit(x[:-1], x[1:]).predict(x[:-1])[100:], x[101:]) < 1e-3
    assert len({engine_of(e.design_.core).footprint().multipliers for e in (plain, coded)}) == 1


def test_an_online_readout_learns_from_codes():
    online = ReservoirRegressor(**SMALL, online=True, ranges=(0, 4095)).fit(CODES[:-1], CODES[1:])
    untaught = online.predict(CODES[:-1])
    assert np.array_equal(untaught, online.predict(CODES[:-1], CODES[1:]))
    assert nmse(untaught[100:], CODES[101:]) < 0.01


def test_a_range_of_real_values_is_scaled_to_and_others_are_left_alone(tmp_path):
    frame = pd.DataFrame({"volts": SERIES, "code": CODES, "other": SERIES**2})
    ranges = {"volts": (-5, 5), "code": (0, 4095)}
    ReservoirRegressor(**SMALL, ranges=ranges).fit(frame, SERIES**3).save(tmp_path / "m.json")
    design = load(tmp_path / "m.json").design_
    assert design.core.conditioning[0].ranges == (None, (0, 4095), None)
    assert design.encode([[-5, 7, 1], [5, 7, 1]])[0][:, :2].tolist() == [[-32767, 7], [32767, 7]]


def test_a_classifier_takes_codes_and_decimates():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    tones = np.sin(np.arange(203) * (0.05 + 0.05 * labels[:, None]) + rng.uniform(0, 6, (40, 1)))
    codes = np.rint(512 + 300 * tones + rng.normal(0, 30, tones.shape))
    classifier = ReservoirClassifier(n_neurons=30, ranges=(0, 1023), decimate=4)
    assert classifier.fit(codes[:30], labels[:30]).score(codes[30:], labels[30:]) == 1
    assert classifier.design_.core.ports.rows_per_step == 4


def test_a_labeller_does_too_and_still_names_every_row():
    labels = np.arange(6001) // 500 % 2
    codes = np.rint(512 + 300 * np.sin(np.cumsum(0.1 + 0.2 * labels)))
    labeller = ReservoirLabeller(n_neurons=30, ranges=(0, 1023), decimate=2).fit(codes, labels)
    assert labeller.score(codes, labels) > 0.85


@pytest.mark.parametrize(
    ("ranges", "complaint"),
    [
        ((0, 1023), "outside its declared range 0:1023"),
        ((5, 5), "must rise"),
        ((0, np.nan), "must rise"),
        ({"z": (0, 1)}, "given for 'z'"),
        (4095, r"must be \(low, high\)"),
    ],
)
def test_a_wrong_range_is_refused(ranges, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirRegressor(**SMALL, ranges=ranges).fit(CODES[:-1], CODES[1:])
