from unittest.mock import patch

import numpy as np
from designs import random_reservoir
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import reservoir_options, seeds

from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network import definition, kernel


@settings(max_examples=120)
@given(seeds, reservoir_options, st.sampled_from([0, kernel.TABLE_ENTRIES]))
def test_the_kernel_equals_the_bit_level_definition(seed, options, table_entries):
    reservoir = random_reservoir(seed, **options)
    rows = np.random.default_rng(seed).integers(-(2**15), 2**15, (6, reservoir.channels))
    rows[2], rows[4] = -(2**15), 2**15 - 1
    states = np.zeros(reservoir.nodes, int)
    with patch.object(kernel, "TABLE_ENTRIES", table_entries):
        found = reservoir_states(reservoir, rows, np.zeros(6, np.uint8))
    for time, fast in enumerate(found):
        states = definition.step(reservoir, states, rows[time], time)
        assert fast.tolist() == states.tolist()
