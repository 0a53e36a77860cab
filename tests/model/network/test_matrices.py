import numpy as np
import pytest

from bitpond.model import Fixed, InputError, Stochastic, from_matrices, spectral_radius
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.matrices import recurrent_matrix


def ring(size, weight):
    return np.roll(np.eye(size), 1, axis=0) * weight


@pytest.mark.parametrize(
    ("arithmetic", "tolerance"),
    [(Fixed(), 0.004), (Stochastic(length=4096), 0.01), (Stochastic(length=256), 0.08)],
)
def test_a_reservoir_follows_the_echo_state_equation(arithmetic, tolerance):
    rng = np.random.default_rng(0)
    recurrent, inputs = ring(12, 0.5) - ring(12, 0.3).T, rng.choice([-0.7, 0.9], (12, 1))
    bias, signal = rng.uniform(-0.5, 0.5, 12), rng.uniform(-1, 1, (50, 1))
    reservoir = from_matrices(arithmetic, recurrent, inputs, bias, leak=0.25)
    states = reservoir_states(reservoir, (signal * 2**15).astype(int), np.zeros(50, np.uint8))
    x = np.zeros(12)
    for u, got in zip(signal, states[:, 1:] / 2**15, strict=True):
        x = 0.75 * x + 0.25 * np.tanh(recurrent @ x + inputs @ u + bias)
        assert np.abs(got - x).max() < tolerance


def test_the_spectral_radius_is_that_of_the_quantised_weights_with_their_gain():
    reservoir = from_matrices(Stochastic(length=16), ring(5, 1.3), np.full((5, 1), 0.7))
    assert recurrent_matrix(reservoir) == pytest.approx(ring(5, 2 * 10 / 16))
    assert spectral_radius(reservoir) == pytest.approx(1.25)


@pytest.mark.parametrize(
    ("recurrent", "inputs", "complaint"),
    [
        (ring(3, 20), np.ones((3, 1)), "sum of one neuron"),
        (np.full((20, 20), 0.1), np.ones((20, 1)), "non-zero weights"),
        (ring(3, 0.001), np.ones((3, 1)), "would round to 0"),
        (ring(3, np.nan), np.ones((3, 1)), "nan"),
        (ring(4, 1), np.ones((3, 1)), "shape"),
    ],
)
def test_matrices_that_cannot_be_represented_are_refused(recurrent, inputs, complaint):
    with pytest.raises(InputError, match=complaint):
        from_matrices(Stochastic(), recurrent, inputs)
