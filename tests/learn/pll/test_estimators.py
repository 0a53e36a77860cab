import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from strategies import seeds

from bitpond.flow.pll.images import flipped
from bitpond.learn import PLLMatcher, PLLMemory, load
from bitpond.model import InputError

DIGITS = np.kron(load_digits().images[:10] > 7, np.ones((3, 3)))
RANDOM = np.random.default_rng(0).integers(0, 2, (3, 12, 12))


def test_correlated_patterns_need_the_projection_rule():
    noisy = flipped(DIGITS.repeat(5, axis=0), 0.25)
    assert PLLMemory().fit(DIGITS).predict(noisy).tolist() == np.arange(10).repeat(5).tolist()
    with pytest.warns(UserWarning, match="does not hold"):
        hebb = PLLMemory("hebb").fit(DIGITS)
    assert (hebb.predict(noisy) >= 0).mean() < 0.1


@given(seeds, st.sampled_from(["hebb", "projection"]))
def test_with_one_pattern_every_input_converges_to_it(seed, rule):
    memory = PLLMemory(rule, harmonic=0).fit(RANDOM[0])
    assert np.array_equal(memory.recall(np.random.default_rng(seed).random((12, 12))), RANDOM[0])


def test_a_negative_comes_back_as_the_pattern_itself():
    assert np.array_equal(PLLMemory().fit(RANDOM).recall(flipped(1.0 - RANDOM, 0.1)), RANDOM)


def test_a_blend_of_three_patterns_is_spurious_and_a_run_cut_short_is_unsettled():
    blend = np.median(RANDOM, axis=0)
    found = PLLMemory("hebb", harmonic=0.3).fit(RANDOM).identify(blend)
    assert found.status.tolist() == ["spurious"]
    assert found.differing_pixels[0] == (found.images[0] != RANDOM[found.nearest[0]]).sum() > 20
    with pytest.warns(UserWarning, match="does not hold"):
        hasty = PLLMemory(max_steps=8).fit(RANDOM)
    assert hasty.identify(flipped(RANDOM[:1], 0.3)).status.tolist() == ["unsettled"]


@given(st.floats(0.05, 0.4), st.floats(-1, 1), st.sampled_from([-1, 1]))
def test_the_boundary_is_within_002_of_the_tolerance_whatever_the_partner(tolerance, other, sign):
    matcher = PLLMatcher(tolerance).fit([[0.5, 0.5]])
    deviations = [
        [[sign * (tolerance + off), other * (tolerance - 0.002)]] for off in (-0.002, 0.02)
    ]
    assert matcher.predict(0.5 + np.array(deviations)).tolist() == [True, False]


def test_failed_pairs_are_mapped_and_some_may_be_allowed(tmp_path):
    pattern = np.random.default_rng(0).uniform(0, 0.5, (3, 3))
    faulty = pattern + 0.4 * np.array([[0, 1, 0], [0, 0, 0], [0, 0, 1]])
    found = PLLMatcher(0.1).fit(pattern).inspect([pattern, faulty])
    assert (found.accepted.tolist(), found.failed_pairs.tolist()) == ([True, False], [0, 2])
    assert found.failures[1].tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    PLLMatcher(0.1, max_failures=2).fit(pattern).save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").predict([faulty, pattern + 0.4]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: PLLMemory().fit(RANDOM).recall(np.zeros((12, 13))), "13 x 12 pixels, where 12"),
        (lambda: PLLMemory().fit([RANDOM[0], 1 - RANDOM[0]]), "or its negative"),
        (lambda: PLLMemory().fit(255 * RANDOM), "black is 0 and white is 1"),
        (lambda: PLLMemory().fit(np.zeros((200, 200))), "scale the images"),
        (lambda: PLLMatcher().fit(RANDOM), "one pattern, not 3"),
        (lambda: PLLMatcher().fit([[np.nan, 0]]), "grey level"),
    ],
)
def test_bad_images_are_refused(call, complaint):
    with pytest.raises(InputError, match=complaint):
        call()
