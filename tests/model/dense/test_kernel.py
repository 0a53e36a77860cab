import numpy as np
import pytest
from designs import random_dense
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

from bitpond.model import Dense, InputError, Mark, Stdp
from bitpond.model import bitstream as sc


@given(seeds, st.sampled_from([4, 6, 8]), st.booleans(), st.sampled_from([None, Stdp()]))
def test_the_layer_equals_a_gate_per_synapse_and_a_counter(seed, bits, bipolar, stdp):
    core, numbers = random_dense(seed, length=2**bits, bipolar=bipolar, stdp=stdp), sc.lfsr(bits)
    levels = np.random.default_rng(seed).integers(-3, 2**bits + 4, 5)
    gate = sc.xnor_multiply if bipolar else sc.and_multiply
    streams = gate(
        sc.sng(levels, numbers),
        sc.sng(core.weights, sc.reverse_bits(numbers, bits) ^ core.inverted),
    )
    assert core.model().step(levels).outputs[0].tolist() == sc.count(streams).sum(axis=1).tolist()


@pytest.mark.parametrize("stdp", [None, Stdp()])
@pytest.mark.parametrize("bipolar", [False, True])
def test_forward_is_about_the_matrix_product(bipolar, stdp):
    rng = np.random.default_rng(0)
    weights, x = rng.uniform(-bipolar, 1, (20, 30)), rng.uniform(-bipolar, 1, 30)
    layer = Dense.from_weights(weights, 1024, bipolar=bipolar, stdp=stdp).model()
    assert layer.forward(x) == pytest.approx(weights @ x, abs=0.05)
    with pytest.raises(InputError, match="finite"):
        layer.forward(x * np.nan)


def test_stdp_strengthens_the_input_that_leads_and_weakens_the_one_that_follows():
    core = Dense.from_weights([[0.1, 1, 1, 0.5]], stdp=Stdp(rate=0.5, window=1))
    rows = 256 * np.tile([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]], (500, 1))
    model = core.model()
    model.run(rows, [Mark.FREEZE_SYNAPSES] * len(rows))
    assert model.learnt() == core
    model.run(rows)
    leads, *_, follows = (model.learnt().weights - core.weights)[0]
    assert leads > 50 > -50 > follows
