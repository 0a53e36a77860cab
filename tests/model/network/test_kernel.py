from unittest.mock import patch

import numpy as np
import pytest
from designs import random_reservoir
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import reservoir_options, seeds

from bitpond.model import Fixed, Reservoir, Stochastic
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.network import definition, plan
from bitpond.model.network.activation import activation_tables
from bitpond.model.network.matrices import quantise_neurons


@settings(max_examples=120)
@given(seeds, reservoir_options, st.sampled_from([0, plan.TABLE_ENTRIES]))
def test_the_kernel_equals_the_bit_level_definition(seed, options, table_entries):
    reservoir = random_reservoir(seed, **options)
    rows = np.random.default_rng(seed).integers(-(2**15), 2**15, (12, reservoir.channels))
    rows[2], rows[4] = -(2**15), 2**15 - 1
    with patch.object(plan, "TABLE_ENTRIES", table_entries):
        found = reservoir_states(reservoir, rows, np.zeros(12, np.uint8))
    assert found.tolist() == definition.run(reservoir, rows).tolist()


@given(seeds, reservoir_options, st.sampled_from([3, 700, 4095]))
def test_long_lags_last_from_block_to_block_and_end_with_the_sequence(seed, options, lag):
    reservoir = random_reservoir(seed, **options | {"lag": lag, "layered": True})
    rows = np.random.default_rng(seed).integers(-(2**15), 2**15, (5000, reservoir.channels))
    marks = sequence_marks([4500, 500])
    whole, pool = reservoir_states(reservoir, rows, marks), Pool(reservoir)
    pieces = [pool.run(rows[t : t + 5], marks[t : t + 5], True).states for t in range(0, 5000, 5)]
    assert np.array_equal(whole, np.concatenate(pieces))
    assert np.array_equal(whole[4500:], reservoir_states(reservoir, rows[4500:], marks[4500:]))


@pytest.mark.parametrize("layered", [False, True])
def test_the_longest_lag_equals_the_definition(layered):
    reservoir = random_reservoir(1, Fixed(), active=4, lag=4095, layered=layered)
    reservoir = reservoir.replace(lags=np.where(reservoir.lags > 2000, 4095, reservoir.lags))
    rows = np.random.default_rng(0).integers(-(2**15), 2**15, (4200, 2))
    found = reservoir_states(reservoir, rows, np.zeros(4200, np.uint8))
    assert reservoir.lags.max() == 4095
    assert np.array_equal(found, definition.run(reservoir, rows))


@pytest.mark.parametrize(("arithmetic", "error"), [(Fixed(), 1e-4), (Stochastic(), 0.015)])
def test_a_product_neuron_multiplies(arithmetic, error):
    numbers = quantise_neurons(arithmetic, np.array([[0, 1.0]]), np.zeros(1), np.ones(1))
    wiring = {"sources": [[0, 1]], "lags": [[0, 0]], "activations": [0], "products": [0]}
    tables = activation_tables(["linear"])
    reservoir = Reservoir(
        arithmetic=arithmetic, channels=2, delays=[], tables=tables, **wiring, **numbers
    )
    rows = np.random.default_rng(0).integers(-(2**15), 2**15, (500, 2))
    a, b, product = reservoir_states(reservoir, rows, np.zeros(500, np.uint8)).T / 2**15
    assert np.std(product - a * b) < error
