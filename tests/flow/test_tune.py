import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from bitpond.boards.estimate import Estimate
from bitpond.flow.tune.search import JOURNAL_FILE, pareto_front, tune
from bitpond.flow.tune.space import Span, parse_space
from bitpond.flow.tune.trials import Trial
from bitpond.host.dataset import Dataset
from bitpond.learn import mackey_glass
from bitpond.model import InputError

pytestmark = pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning", "ignore:.*fork")
GRID = {"spectral_radius": [0.5, 0.9], "length": [16, 256, 1024], "n_neurons": [30]}
OPEN = {"leak": Span(0.1, 1), "n_neurons": Span(10, 60)}


def dataset(ending=1.0):
    series = mackey_glass(800)[:, None]
    series[-100:] *= ending
    return Dataset(["x"], [series], target_names=["x"], targets=[series])


def test_the_winner_has_the_least_error_of_those_that_fit_and_are_fast_enough(tmp_path):
    free = tune(dataset(), tmp_path, GRID, horizon=10)
    assert free.best.error == min(trial.error for trial in free.trials)
    assert free.best.settings["length"] == 1024
    assert {path.name for path in free.files} == {"model.json", "front.png", "heat-map.png"}
    fast = tune(dataset(), tmp_path, GRID, horizon=10, rate=free.best.cost.samples_per_second + 1)
    assert (fast.resumed, fast.trained.design.core.reservoir.arithmetic.length) == (6, 256)
    with pytest.raises(InputError, match="no design that was tried reaches 9,000,000 samples/s"):
        tune(dataset(), tmp_path, GRID, horizon=10, rate=9e6)


def test_test_rows_choose_nothing_and_other_data_resume_nothing(tmp_path):
    first, second = (tune(dataset(ending), tmp_path, GRID) for ending in (1.0, 0.5))
    assert (second.trials, second.resumed) == (first.trials, 0)
    assert second.trained.score != first.trained.score


def test_an_interrupted_search_resumes_to_the_same_result(tmp_path):
    def interrupt(stage, share=None):
        if share and share > 0.7:
            raise KeyboardInterrupt

    whole = tune(dataset(), tmp_path / "whole", OPEN, trials=12, jobs=1)
    with pytest.raises(KeyboardInterrupt):
        tune(dataset(), tmp_path / "cut", OPEN, trials=12, progress=interrupt)
    journal = tmp_path / "cut" / JOURNAL_FILE
    journal.write_bytes(journal.read_bytes()[:-9])
    resumed = tune(dataset(), tmp_path / "cut", OPEN, trials=12)
    assert (resumed.resumed, resumed.trials) == (8, whole.trials)
    assert resumed.trained.design == whole.trained.design


def test_a_cluster_that_loses_a_worker_gives_the_same_result(tmp_path):
    local = tune(dataset(), tmp_path / "local", OPEN, trials=12)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        victims = [next(iter(cluster.workers.values())).process.process]

        def kill(stage, share=None):
            if share and victims:
                victims.pop()._process.kill()

        address = cluster.scheduler_address
        remote = tune(
            dataset(), tmp_path / "far", OPEN, trials=12, scheduler=address, progress=kill
        )
    assert not victims
    assert (remote.trials, remote.trained.design) == (local.trials, local.trained.design)


def test_a_setting_that_cannot_be_used_fails_only_its_own_trial(tmp_path):
    tuned = tune(dataset(), tmp_path, {"length": [100, 16], "n_neurons": [12]})
    assert "stream length" in tuned.trials[0].problem
    assert tuned.best == tuned.trials[1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("length", "NAME=A,B,C"),
        ("colour=red", "a setting to vary must be one of"),
        ("leak=slow", "'slow' is no value for leak"),
        ("leak=0.1:1", "a span needs --trials"),
        ("leak=1:0.1", "to a larger one"),
        ("Neurons=0", "every trial failed, the first because n_neurons"),
    ],
)
def test_a_bad_space_is_refused(text, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        tune(dataset(), tmp_path, parse_space([text]))


@given(st.lists(st.tuples(*[st.integers(1, 4)] * 3), min_size=1))
def test_the_front_is_what_nothing_else_beats(points):
    trials = [Trial({}, e, Estimate(1, cells, 0, 0, 48, -slow, True)) for e, cells, slow in points]
    beaten = {p for p in points for q in points if p != q and all(map(int.__le__, q, p))}
    front = [
        (t.error, t.cost.logic_cells, -t.cost.samples_per_second) for t in pareto_front(trials)
    ]
    assert front == sorted(set(points) - beaten)
