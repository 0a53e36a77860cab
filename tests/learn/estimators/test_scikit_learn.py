import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from bitpond.learn import (
    ReservoirClassifier,
    ReservoirDetector,
    ReservoirRegressor,
    ReservoirTransformer,
    load,
    mackey_glass,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::bitpond.model.ClippingWarning", "ignore:.*normal rows say little"
)
SERIES = mackey_glass(1200)
ROWS_ARE_STEPS = {
    "check_methods_sample_order_invariance": "a row's result depends on the rows before it",
    "check_methods_subset_invariance": "a row's result depends on the rows before it",
    "check_fit1d": "rows are steps in time, so a flat array is one channel and not one sample",
}
EXCUSED = {
    ReservoirRegressor: ROWS_ARE_STEPS | {"check_complex_data": "complex signals are accepted"},
    ReservoirDetector: ROWS_ARE_STEPS
    | dict.fromkeys(
        ["check_outliers_train", "check_outliers_fit_predict"],
        "they want outliers among 300 training rows, which a detector takes to be normal",
    ),
    ReservoirTransformer: ROWS_ARE_STEPS,
    ReservoirClassifier: {},
}


@parametrize_with_checks(
    [
        ReservoirRegressor(n_neurons=12),
        ReservoirTransformer(n_neurons=12),
        ReservoirDetector(),
        ReservoirClassifier(n_neurons=30),
    ],
    expected_failed_checks=lambda estimator: EXCUSED[type(estimator)],
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_on_time_ordered_folds():
    pipeline = make_pipeline(StandardScaler(), ReservoirRegressor())
    grid = {"reservoirregressor__n_neurons": [2, 60]}
    search = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(2)).fit(SERIES[:-9, None], SERIES[9:])
    assert search.best_params_ == {"reservoirregressor__n_neurons": 60}
    assert search.best_score_ > 0.95


def test_the_transformer_feeds_another_estimator(tmp_path):
    pipeline = make_pipeline(ReservoirTransformer(embedding=10), StandardScaler(), Ridge(0.01))
    assert pipeline.fit(SERIES[:900], SERIES[9:909]).score(SERIES[:-9], SERIES[9:]) > 0.95
    pipeline[0].save(tmp_path / "m.json")
    assert np.array_equal(
        load(tmp_path / "m.json").transform(SERIES), pipeline[0].transform(SERIES)
    )


def test_data_frames_keep_their_names(tmp_path):
    frame = pd.DataFrame({"a": SERIES, "b": SERIES[::-1]})
    ReservoirRegressor(n_neurons=9).fit(frame, frame.b.rename("c") ** 2).save(tmp_path / "m.json")
    estimator = load(tmp_path / "m.json")
    assert [c.name for c in (*estimator.design_.inputs, *estimator.design_.outputs)] == [
        "a",
        "b",
        "c",
    ]
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(frame[["b", "a"]])
    states = ReservoirTransformer(n_neurons=3).set_output(transform="pandas").fit_transform(frame)
    assert list(states.columns) == [f"reservoirtransformer{n}" for n in range(3)]
