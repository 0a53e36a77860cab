import numpy as np
import pytest

from bitpond.hdl.export.verilog import core_verilog
from bitpond.learn import (
    ReservoirClassifier,
    ReservoirRegressor,
    ReservoirTransformer,
    evolve,
    load,
    narma10,
    nmse,
)
from bitpond.learn.diagnostics.richness import richness
from bitpond.learn.network.adaptation import TARGET_DEVIATION
from bitpond.learn.readout.slow import slow_features
from bitpond.model import InputError, engine_of
from bitpond.model.network.matrices import recurrent_matrix
from bitpond.sim.compiled import CompiledSimulation

U, Y = narma10(2000)


def transformer(**settings):
    return ReservoirTransformer(n_neurons=36, **settings).fit(U)


def error(estimator, u=U, y=Y):
    return nmse(estimator.fit(u[:1500], y[:1500]).predict(u)[1500:], y[1500:])


@pytest.mark.parametrize(
    ("wiring", "offsets"), [("ring", {1}), ("jumps", {1, 3}), ("grid", {1, 6, 30, 35})]
)
def test_a_topology_has_its_connections_and_its_radius(wiring, offsets):
    estimator = transformer(wiring=wiring, spectral_radius=0.8)
    readers, sources = np.nonzero(recurrent_matrix(estimator.design_.core.reservoir))
    assert set((readers - sources) % 36) == offsets
    assert estimator.spectral_radius_ == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("length", [64, 1024])
def test_stream_noise_is_unbiased_and_falls_with_the_root_of_the_length(length):
    one = {"W": [[0.0]], "W_in": [[1.0]], "activation": "linear", "length": length}
    estimator = ReservoirTransformer(stream_noise=True, **one).fit(np.array([-1.0, 1.0]))
    states = estimator.transform(np.zeros(2000)) / 2**15
    assert abs(states.mean()) < 0.01
    assert 0.8 < states.std() * length**0.5 < 2.2  # an LFSR's numbers are shifts of one another


def test_intrinsic_plasticity_evens_out_the_states():
    plain, adapted = (transformer(intrinsic_plasticity=on).transform(U) / 2**15 for on in (0, 1))
    assert np.abs(adapted.mean(axis=0)).max() < 0.03 < np.abs(plain.mean(axis=0)).mean()
    misses = [np.abs(states.std(axis=0) - TARGET_DEVIATION).mean() for states in (plain, adapted)]
    assert misses[1] < misses[0] / 2


def test_decorrelation_decorrelates():
    plain, adapted = (richness(transformer(decorrelate=on).transform(U)) for on in (False, True))
    assert adapted.mean_correlation < 0.6 * plain.mean_correlation
    assert adapted.effective_rank > plain.effective_rank


def test_slow_feature_analysis_unmixes_the_slowest_source():
    sources = 2**14 * np.sin(np.arange(3000)[:, None] * [0.9, 0.01, 0.2])
    mixed = sources @ np.random.default_rng(0).normal(size=(3, 3))
    slowest = mixed @ slow_features(np.cov(mixed.T), np.cov(np.diff(mixed, axis=0).T))[:, 0]
    assert abs(np.corrcoef(slowest, sources[:, 1])[0, 1]) > 0.999


def test_a_readout_of_one_slow_feature_follows_only_the_slow_part_even_after_a_refit():
    slow, fast = np.sin(np.arange(2000) * [[0.02], [2.0]])
    x = slow + fast
    estimator = ReservoirRegressor(n_neurons=20, wiring="random", slow_features=1).fit(x, x)
    for fitted in (estimator.predict(x), estimator.refit(x, x).predict(x)):
        assert abs(np.corrcoef(fitted, fast)[0, 1]) < 0.05
        assert np.corrcoef(fitted, slow)[0, 1] > 0.9


def test_a_mixture_beats_twice_the_neurons_and_survives_saving_and_refitting(tmp_path):
    mixture = ReservoirRegressor(n_neurons=50, wiring="random", embedding=10, experts=4)
    single = error(ReservoirRegressor(n_neurons=100, wiring="random", embedding=10))
    assert error(mixture) < 0.8 * single
    mixture.save(tmp_path / "m.json")
    refitted = load(tmp_path / "m.json").refit(U[:1500], Y[:1500])
    assert engine_of(refitted.design_.core).shape_id() == engine_of(mixture.design_.core).shape_id()
    assert nmse(refitted.predict(U)[1500:], Y[1500:]) < 0.8 * single


def test_a_mixture_on_few_rows_and_two_targets_is_no_worse_than_one_readout():
    y = np.column_stack([Y, U])[:120]
    fits = (ReservoirRegressor(n_neurons=20, experts=n).fit(U[:120], y) for n in (1, 16))
    single, mixed = (nmse(fit.predict(U[:120]), y) for fit in fits)
    assert mixed <= 1.05 * single


def test_evolution_helps_members_of_the_family_that_it_has_not_seen():
    def member(seed):
        u = np.random.default_rng(seed).uniform(-1, 1, 2000)
        return u, (1 + seed / 5) * u * np.roll(u, 1) + np.roll(u, 2) / (1 + seed)

    before, after = (evolve([member(0), member(1)], n, n_neurons=12) for n in (0, 400))
    assert error(after, *member(2)) < error(before, *member(2)) / 3


def test_an_improved_design_gives_the_same_numbers_in_verilog():
    ways = {"wiring": "jumps", "intrinsic_plasticity": True, "decorrelate": True, "experts": 2}
    estimator = ReservoirRegressor(n_neurons=30, length=64, stream_noise=True, **ways).fit(U, Y)
    core = estimator.design_.core
    chip = CompiledSimulation(engine_of(core), core_verilog(engine_of(core)).encode())
    assert (estimator.predict(U, on=chip) == estimator.predict(U)).all()


def test_a_classifier_takes_the_same_settings():
    labels = np.tile([0, 1], 20)
    sequences = np.sin(np.arange(4000)).reshape(40, 100, 1) * (0.1 + labels[:, None, None])
    ways = {"wiring": "grid", "decorrelate": True, "stream_noise": True, "leak": 1}
    estimator = ReservoirClassifier(n_neurons=16, **ways).fit(sequences[:20], labels[:20])
    assert estimator.design_.core.reservoir.arithmetic.noisy
    assert estimator.score(sequences[20:], labels[20:]) == 1


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"experts": 3}, "experts must be one of"),
        ({"experts": 2, "online": True}, "mixture"),
        ({"stream_noise": True, "kind": "fixed"}, "stochastic kind"),
        ({"decorrelate": True}, "only to random wiring"),
        ({"slow_features": 500}, "slow_features must be from 1"),
        ({"wiring": "grid", "fan_in": 2}, "grid wiring, the fan-in"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        ReservoirRegressor(**settings).fit(U, Y)
