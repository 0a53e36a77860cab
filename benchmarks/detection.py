"""Anomalies in an ECG and in generated vibration, beside what a user would try first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import SEEDS, data_folder, header, row
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from vibration import FAULTS, vibration

from bitpond.learn import ReservoirDetector

Scorer = Callable[[np.ndarray], np.ndarray]
RATE, TAPS = 1e-5, 20
NORMAL, FRESH, ONSET, DEADLINE, TRIALS = 60_000, 1_000_000, 3000, 2000, 20
ECG_RATE = 360


def detector(normal: np.ndarray, seed: int, span: int) -> Scorer:
    """With its defaults. Its threshold is 1."""
    fitted = ReservoirDetector(random_state=seed).fit(normal)
    return lambda x: -fitted.score_samples(x)


def level(normal: np.ndarray, seed: int, span: int) -> Scorer:
    """The distance from the normal mean."""
    return lambda x: np.abs(x - normal.mean())


def forecast_error(normal: np.ndarray, seed: int, span: int) -> Scorer:
    """The squared error of a linear forecast, smoothed over `span` rows."""
    past = sliding_window_view(normal - normal.mean(), TAPS + 1)[:, ::-1]
    taps = np.r_[1, -np.linalg.lstsq(past[:, 1:], past[:, 0])[0]]

    def scores(x: np.ndarray) -> np.ndarray:
        errors = lfilter(taps, 1, x - normal.mean()) * (np.arange(len(x)) > TAPS)
        return np.asarray(lfilter([1 / span], [1, 1 / span - 1], errors**2))

    return scores


def forest(normal: np.ndarray, seed: int, span: int) -> Scorer:
    """On windows of 256 rows, less their means, that end every 64 rows."""

    def windows(x: np.ndarray) -> np.ndarray:
        cut = sliding_window_view(x, 256)[::64]
        return np.asarray(cut - cut.mean(axis=1, keepdims=True))

    fitted = IsolationForest(random_state=seed).fit(windows(normal))
    return lambda x: np.r_[np.zeros(255), -fitted.score_samples(windows(x)).repeat(64)][: len(x)]


METHODS = {
    "bitpond": detector,
    "Level": level,
    "Linear forecast's error": forecast_error,
    "IsolationForest": forest,
}


def ecg(folder: Path) -> None:
    record = np.load(folder / "ecg/mitbih_100.npz")
    x, beats = record["codes"][:, 0].astype(float), record["beat_row"]
    tested = (beats > 181 * ECG_RATE) & (beats < len(x) - 240)
    abnormal = record["beat_type"][tested] != "N"
    normal = np.convolve(abnormal, [1, 1, 1], "same") == 0
    spans = beats[tested, None] + np.arange(-40, 240)
    header(["ECG", "AUC", f"Of {abnormal.sum()}, caught at 1% false"])
    for name, method in METHODS.items():
        runs = [method(x[10 * ECG_RATE : 180 * ECG_RATE], seed, 40)(x)[spans] for seed in SEEDS]
        highest, kept = np.max(runs, axis=2), abnormal | normal
        aucs = [roc_auc_score(abnormal[kept], s[kept]) for s in highest]
        caught = [np.sum(s[abnormal] > np.quantile(s[normal], 0.99)) for s in highest]
        row(
            name,
            f"{np.median(aucs):.3f}",
            f"{np.median(caught):.0f} ({min(caught)} to {max(caught)})",
        )
        if method is detector:
            own = [(np.mean(s[normal] > 1), np.sum(s[abnormal].max(axis=1) > 1)) for s in runs]
    print(
        "At its own threshold: {:.1e} of normal beats' rows, {:.0f} caught".format(
            *np.median(own, 0)
        )
    )


def machine(damping: float) -> None:
    """The other methods are given the threshold that the fresh rows themselves call for."""
    signal = partial(vibration, damping=damping)
    header([f"Damping {damping:.1%}", *FAULTS, "False alarms a row"])
    for name, method in METHODS.items():
        caught, false = [], []
        for seed in SEEDS:
            scores = method(signal(NORMAL, seed), seed, 512)
            fresh = scores(signal(FRESH, 100 + seed))
            threshold = 1 if method is detector else np.quantile(fresh, 1 - RATE)
            false.append(np.mean(fresh > threshold))
            for fault in FAULTS:
                runs = (
                    signal(ONSET + DEADLINE, 1000 + TRIALS * seed + n, fault, ONSET)
                    for n in range(TRIALS)
                )
                caught.append([scores(x)[ONSET:].max() > threshold for x in runs])
        shares = np.reshape(caught, (len(SEEDS), len(FAULTS), TRIALS)).mean(axis=(0, 2))
        rates = f"{np.mean(false):.1e} (worst seed {max(false):.1e})" * (method is detector)
        row(name, *(f"{share:.0%}" for share in shares), rates)


def main() -> None:
    ecg(data_folder(__doc__))
    machine(0.005)
    machine(0.02)


if __name__ == "__main__":
    main()
