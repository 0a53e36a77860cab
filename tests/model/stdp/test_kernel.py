import numpy as np
import pytest
from designs import learning, random_forecaster
from hypothesis import given
from strategies import seeds

from bitpond.model import InputError, Mark, Stdp, Synapse
from bitpond.sim.vectors import stimulus


def test_spike_pairs_recover_the_asymmetric_window():
    lags, changes = Synapse(rule=Stdp(rate=0.5, window=4, depression=0.6)).window()
    assert lags.tolist() == list(range(-6, 7))
    expected = [0, 0, -0.075, -0.15, -0.225, -0.3, 0, 0.5, 0.375, 0.25, 0.125, 0, 0]
    assert changes == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("lag", "bound"), [(1, 200), (-1, 20)])
def test_a_weight_stops_at_its_bound_and_passes_that_share_of_spikes(lag, bound):
    pre = np.arange(60_000) % 10 == 5
    passed, weights = Synapse(rule=Stdp(rate=0.5), low=20, high=200).run(pre, np.roll(pre, lag))
    assert 20 <= weights.min() <= weights[-1] == bound <= weights.max() <= 200
    assert passed[10_000:].sum() / 5000 == pytest.approx(bound / 256, abs=0.02)


@given(seeds)
def test_only_competing_synapses_move_and_they_keep_their_signs_and_their_sum(seed):
    core = learning(random_forecaster(seed), stdp=True)
    model, before = core.model(), core.reservoir
    model.run(*stimulus(core.ports, 500))
    after, plastic = model.learnt().reservoir, before.lags[:, 1:].all(axis=1)
    assert np.array_equal(after.weights[~plastic], before.weights[~plastic])
    assert np.array_equal(after.weights[:, 0], before.weights[:, 0])
    assert np.array_equal(
        np.sign(after.weights)[before.weights != 0], np.sign(before.weights)[before.weights != 0]
    )
    assert after.replace(weights=before.weights) == before


@pytest.mark.parametrize(
    ("mark", "still"), [(Mark.FREEZE_SYNAPSES, "reservoir"), (Mark.FREEZE_READOUT, "readout")]
)
def test_each_kind_of_learning_has_its_own_switch(mark, still):
    core = learning(random_forecaster(5), lms=True, stdp=True)
    model = core.model()
    model.run(stimulus(core.ports, 500)[0], [mark] * 500)
    learnt = model.learnt()
    assert [
        part for part in ("reservoir", "readout") if getattr(learnt, part) == getattr(core, part)
    ] == [still]


def test_impossible_rules_are_refused():
    with pytest.raises(InputError, match="window"):
        Stdp(window=16)
    with pytest.raises(InputError, match="depression"):
        Stdp(rate=0.9, depression=2)
