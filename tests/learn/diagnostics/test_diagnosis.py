"""Each diagnostic, on a case whose answer is known."""

import numpy as np
import pytest
from designs import CORES, design_of, random_forecaster
from hypothesis import given
from strategies import seeds

from bitpond.learn import ReservoirRegressor, diagnose, mackey_glass, memory_capacity
from bitpond.learn.diagnostics.diagnosis import core_memory
from bitpond.learn.diagnostics.echo import echo_state, largest_singular_value
from bitpond.learn.diagnostics.richness import richness
from bitpond.learn.diagnostics.sensitivity import weight_sizes
from bitpond.learn.network.wiring import delay_reservoir, random_reservoir, unread
from bitpond.model import Fixed, Readout, from_matrices, spectral_radius
from bitpond.model.network.matrices import recurrent_matrix

SILENCE = np.zeros((10, 1), int)
NOISE = np.random.default_rng(0).integers(-(2**15), 2**15, (4000, 8))


def network(recurrent, input_weight=4.0):
    return from_matrices(Fixed(), recurrent, np.full((len(recurrent), 1), input_weight))


def test_the_radius_and_the_singular_value_of_a_shear():
    reservoir = network([[0.5, 2, 0], [0, 0.5, 0], [0, 0, 0]])
    assert spectral_radius(reservoir) == pytest.approx(0.5, abs=0.01)
    assert largest_singular_value(reservoir) == pytest.approx(1 + 1.25**0.5, abs=0.01)


def test_a_delay_line_needs_no_condition_to_forget():
    assert largest_singular_value(delay_reservoir(Fixed(), 2, 5)) == 0


@pytest.mark.parametrize("topology", ["random", "ring"])
def test_a_large_reservoirs_radius_is_close_to_its_eigenvalues(topology):
    reservoir = random_reservoir(Fixed(), 1, 450, np.random.default_rng(0), topology)
    exact = np.abs(np.linalg.eigvals(recurrent_matrix(reservoir))).max()
    assert spectral_radius(reservoir) == pytest.approx(exact, rel=0.003)


def test_a_contraction_halves_the_gap_at_each_step():
    echo = echo_state(unread(network([[0.5]])), SILENCE)
    assert echo.converges
    assert echo.settles_after in (4, 5)  # 256 counts, halved five or six times
    assert echo.lasting_gap < 0.1


def test_a_bistable_neuron_remembers_for_ever_unless_the_input_overrules_it():
    core = unread(network([[3.0]]))
    assert echo_state(core, SILENCE).lasting_gap == pytest.approx(255, abs=2)
    assert echo_state(core, SILENCE).settles_after is None
    driven = echo_state(core, NOISE[:, :1])
    assert driven.converges
    assert driven.spectral_radius == pytest.approx(3, abs=0.01)


def test_independent_uniform_states_are_as_rich_as_can_be():
    found = richness(NOISE)
    assert found.effective_rank == pytest.approx(8, abs=0.02)
    assert found.entropy == pytest.approx(8, abs=0.06)
    assert found.eigenvalue_spread < 1.3
    assert found.mean_correlation < 0.03


def test_copies_of_one_state_have_rank_one():
    found = richness(NOISE[:, :1] * [1, -1, 1])
    assert found.effective_rank == pytest.approx(1, abs=0.01)
    assert found.correlations == pytest.approx([-1, 1, -1])
    assert found.eigenvalue_spread > 1e9


def test_the_spread_is_the_ratio_of_powers():
    assert richness(NOISE[:, :2] * [1, 0.1]).eigenvalue_spread == pytest.approx(100, rel=0.06)


def test_dead_and_saturated_neurons_are_named():
    states = NOISE[:, :4].copy()
    states[:, 1], states[:, 2] = 77, np.sign(states[:, 2]) * 32000
    found = richness(states)
    assert (found.dead.tolist(), found.saturated.tolist()) == ([1], [2])
    assert found.entropy == pytest.approx((8 + 0 + 1 + 8) / 4, abs=0.05)
    assert richness(states * 0).effective_rank == 0


def test_a_delay_line_of_20_steps_scores_20_and_noise_scores_0():
    curve = core_memory(unread(delay_reservoir(Fixed(), 1, 20)))
    assert curve[:20].min() > 0.999
    assert curve.sum() == pytest.approx(20, abs=0.05)
    assert memory_capacity(NOISE[:, 1:], NOISE[:, 0], 50) < 0.05


def test_rounding_a_weight_costs_its_squared_relative_error():
    core = unread(delay_reservoir(Fixed(), 1, 1))
    core = core.replace(readout=Readout(weights=[[4096 + 1024, 0]], biases=[0], shifts=[13]))
    sizes = weight_sizes(core, NOISE[:, :1], np.zeros(len(NOISE), np.uint8))
    assert sizes.largest == pytest.approx(3**0.5, rel=0.02)  # 1 over a uniform state's deviation
    damage = dict(zip(sizes.bits, sizes.damage, strict=True))
    assert (damage[6], damage[4]) == (0, pytest.approx(0.2**2, rel=0.01))


def test_the_penalty_and_noise_shrink_the_weights_and_raise_the_error():
    x = mackey_glass(1200)
    design = ReservoirRegressor("fixed", 40, wiring="random").fit(x[:-5], x[5:]).design_
    trade = diagnose(design, x[:-5], x[5:]).trade_off
    weights, errors = trade.largest_weights, trade.real_errors
    assert weights[0, 0] > 5 * max(weights[0, -1], weights[-1, 0])
    assert errors[0, 0] < min(errors[0, -1], errors[-1, 0]) / 5
    assert trade.rounded_errors[0, -1] == pytest.approx(errors[0, -1], rel=0.01)


@pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
@pytest.mark.parametrize("name", CORES)
def test_every_kind_of_design_can_be_diagnosed(name):
    design = design_of(CORES[name]())
    signal = np.resize(NOISE, (300, len(design.inputs))) / 2**16
    signal = np.split(signal, 5) if design.core.ports.per_sequence else signal
    figures = diagnose(design, signal).figures()
    assert np.isfinite([value for value in figures.values() if value is not None]).all()


@given(seeds)
def test_the_singular_value_bounds_the_radius(seed):
    reservoir = random_forecaster(seed, active=40).reservoir
    assert largest_singular_value(reservoir) >= spectral_radius(reservoir) - 1e-6
