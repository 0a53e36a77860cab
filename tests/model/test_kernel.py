import numpy as np
from designs import random_reservoir
from hypothesis import given, settings
from strategies import reservoir_options, seeds

from bitpond.model import definition
from bitpond.model.runner import reservoir_states


@settings(max_examples=80)
@given(seeds, reservoir_options)
def test_the_kernel_equals_the_bit_level_definition(seed, options):
    reservoir = random_reservoir(seed, **options)
    rows = np.random.default_rng(seed).integers(-(2**15), 2**15, (6, reservoir.channels))
    rows[2], rows[4] = -(2**15), 2**15 - 1
    states = np.zeros(reservoir.nodes, int)
    for time, fast in enumerate(reservoir_states(reservoir, rows, np.zeros(6, np.uint8))):
        states = definition.step(reservoir, states, rows[time], time)
        assert fast.tolist() == states.tolist()
