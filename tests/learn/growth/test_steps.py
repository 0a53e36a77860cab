from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitpond.learn.growth.candidates import Repertoire, propose
from bitpond.learn.growth.ensemble import averaged, exact_outputs
from bitpond.learn.growth.feedback import forgets
from bitpond.learn.growth.fit import Fit
from bitpond.learn.growth.layouts import Layout
from bitpond.learn.growth.pruning import prune
from bitpond.learn.growth.quantisation import as_reservoir, quantise
from bitpond.learn.growth.refinement import Refiner, free_values
from bitpond.learn.growth.rounding import rounding_for
from bitpond.learn.growth.windows import Windows, end_marks
from bitpond.learn.training_set import TrainingSet, hold_out
from bitpond.model import Fixed, Stochastic
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.definition import stochastic_mean, stochastic_product
from bitpond.model.network.matrices import effective_weights

seeds = st.integers(0, 10**6)
few = settings(max_examples=8, deadline=None, derandomize=True)
EVERY_KIND = Repertoire(reach=9, products=0.25, leaky=0.2, looped=0.2, resonant=0.15)


def training_set(rng, lengths=(300, 7, 200)):
    rows = rng.integers(-20_000, 20_000, (sum(lengths), 2))
    targets = rows[:, :1] * np.roll(rows[:, 1:], 1) / 2**15
    scored = np.ones(len(rows), bool)
    return TrainingSet(rows, sequence_marks(list(lengths)), targets, scored, hold_out(scored))


def random_fit(seed, echoes=0, repertoire=EVERY_KIND):
    """Four layers of unselected neurons, with a random readout."""
    rng, layout = np.random.default_rng(seed), Layout(2, 2, repertoire, echoes=echoes)
    fit = layout.start(layout.windows(training_set(rng), 1000), rng)
    for _ in range(4):
        network = fit.network.extended(propose(fit, repertoire, 5, rng))
        readout = rng.normal(0, 0.03, network.readout.shape)
        fit = Fit.of(replace(network, readout=readout), fit.data, 1e-6)
    return fit, rng


@few
@given(seeds, st.sampled_from([0, 3]))
def test_the_jacobian_matches_differences(seed, echoes):
    fit, _ = random_fit(seed, echoes)
    network, free, misses = fit.network, free_values(fit.network), []
    for place, column in zip(
        np.argwhere(free), fit.jacobian(free, fit.data.spans[0])[0], strict=True
    ):
        step = np.zeros(free.shape)
        step[tuple(place)] = 2e-4
        ahead, behind = (
            Fit.of(network.with_neurons(values=network.neurons.values + s), fit.data, 0).outputs[0]
            for s in (step, -step)
        )
        misses.append(np.std((ahead - behind) / 4e-4 - column) / (column.std() + 1e-3))
    assert np.quantile(misses, 0.9) < 0.15  # a few neurons sit at a kink


@few
@given(seeds)
def test_the_fixed_point_reservoir_computes_what_the_network_does(seed):
    fit, _ = random_fit(seed)
    reservoir, nodes = as_reservoir(fit, rounding_for(Fixed()))
    rows = np.rint(fit.data.signals.T * 2**15).astype(int)
    states = reservoir_states(reservoir, rows, end_marks(fit.data.ages)) / 2**15
    assert np.abs(states - fit.states[nodes].T).mean() < 2e-3
    assert (reservoir.sources <= np.arange(reservoir.first_active, reservoir.nodes)[:, None]).all()


@pytest.mark.parametrize("arithmetic", [Stochastic(), Stochastic(length=16), Fixed(width=7)])
def test_rounded_weights_reach_the_reservoir_unchanged_and_loops_stay_stable(arithmetic):
    rounding = rounding_for(arithmetic)
    fit, rng = random_fit(1, repertoire=replace(Repertoire.serial(rounding, 3), resonant=0.2))
    fit = fit.moved(quantise(fit.moved(fit.network), rounding, 1.0, 1.0, rng))
    reservoir, nodes = as_reservoir(fit, rounding)
    n, loops = fit.network.neurons, fit.network.loops
    order = nodes[reservoir.first_active :] - fit.network.first
    assert effective_weights(reservoir) == pytest.approx(n.weights[order], abs=0.02)
    near, far = ((n.weights * loops * (n.lags == lag)).sum(axis=1) for lag in (1, 2))
    assert max(np.abs(np.roots([1, -a, -b])).max() for a, b in zip(near, far, strict=True)) < 1


@few
@given(seeds, st.booleans())
def test_the_errors_of_streams_are_those_of_the_definition(seed, product):
    rng, streams = np.random.default_rng(seed), Stochastic()
    weights = (
        np.array([0, -64, 0]) if product else rng.multinomial(64, [0.5, 0.3, 0.2]) * [1, -1, 1]
    )
    states = rng.integers(-100, 100, (20, 3)) * 256 + 128
    exact = states @ weights / 64 * (states[:, 0] / 2**15 if product else 1)
    means = [
        (stochastic_product if product else stochastic_mean)(streams, s, weights) for s in states
    ]
    errors = rounding_for(streams).errors(weights[None] / 64, states / 2**15, product)
    assert errors[0] == pytest.approx((means - exact) / 2**15)


def test_refinement_lowers_the_error_and_pruning_keeps_what_is_read():
    fit, rng = random_fit(3)
    start = fit.moved(fit.network)
    refined = Refiner(rng).refine(start, 20)
    assert refined.costs < start.costs / 3
    pruned = refined.moved(prune(refined, 12))
    assert pruned.network.neurons.size == 12
    for state in pruned.states:
        assert (refined.states == state).all(axis=1).any()


def test_an_averaged_network_gives_the_mean_of_its_members():
    members = [random_fit(seed)[0] for seed in range(3)]
    outputs = [exact_outputs(fit.network, members[0].data) for fit in members]
    whole = averaged([fit.network for fit in members])
    assert exact_outputs(whole, members[0].data) == pytest.approx(np.mean(outputs, 0), abs=1e-4)


@pytest.mark.parametrize(("gain", "expected"), [(0.9, True), (1.1, False)])
def test_a_loop_that_latches_is_found_out(gain, expected):
    rng, layout = np.random.default_rng(0), Layout(2, 0, EVERY_KIND, echoes=1)
    fit = layout.start(layout.windows(training_set(rng), 1000), rng)
    network = replace(fit.network, readout=np.array([[0.02, 0, gain, 0]]))
    assert forgets(Fit.of(network, fit.data, 0)) == expected


@few
@given(st.lists(st.integers(1, 9000), min_size=1, max_size=4), st.integers(0, 300))
def test_windows_score_each_row_once_after_its_lead_in(lengths, lead_in):
    total = sum([*lengths, 50])
    training = training_set(np.random.default_rng(0), [*lengths, 50])
    training = replace(training, targets=np.arange(total)[:, None] * 2.0**15)
    data = Windows.of(training, lead_in, total)
    scored = np.union1d(data.fitted, data.held_out)
    assert data.targets[0, scored].tolist() == list(range(total))
    ages = np.concatenate([np.arange(n) for n in [*lengths, 50]])
    assert (data.ages[scored] >= np.minimum(ages, lead_in)).all()
