import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bitpond.learn.readout.lattice import nearest_integers


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_dependent_features_make_up_for_each_others_rounding(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(100, 3)) @ rng.normal(size=(3, 20)) + rng.normal(0, 1e-3, (100, 20))
    weights = rng.normal(0, 1000, 20)
    rounded = nearest_integers(weights, np.linalg.qr(features, mode="r"))
    assert np.std(features @ (rounded - weights)) < 0.03  # about 2 if each is rounded by itself
