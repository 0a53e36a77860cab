"""Trivial methods, whose scores stand beside every design's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from bitpond.model.base.spec import Flags, Floats

from .pooled.examples import Examples
from .pooled.scores import fit_scores, within_covariance
from .readout.ridge import Moments, Ridge

WINDOW = 20
MAX_FEATURES = 1280
BATCH_ROWS = 1 << 14


def nmse(predicted: Floats, target: Floats) -> float:
    """The mean squared error over the target's variance, averaged over the targets.

    It is NaN for a constant target.
    """
    predicted, target = (np.reshape(a, (len(target), -1)) for a in (predicted, target))
    variances = np.where((target != target[0]).any(axis=0), target.var(axis=0), np.nan)
    return float(np.mean(np.mean(np.abs(predicted - target) ** 2, axis=0) / variances))


class LinearBaseline:
    """Ridge regression on the last 20 samples of every input, in floating point.

    Its penalty is chosen by generalised cross-validation on the fitting rows. Beyond 64 inputs,
    it looks at fewer samples.
    """

    def fit(self, xs: list[Floats], ys: list[Floats], washout: int) -> "LinearBaseline":
        """Learn from sequences of (steps, channels) and (steps, targets), which may be NaN."""
        x = np.concatenate(xs)
        self._mean, self._scale = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
        self._window = min(WINDOW, MAX_FEATURES // x.shape[1])
        self._target_mean = np.nanmean(np.concatenate(ys), axis=0)
        self._target_scale = np.nanstd(np.concatenate(ys), axis=0) + 1e-300
        moments = Moments(self._window * x.shape[1])
        for series, y in zip(xs, ys, strict=True):
            windows, y = self._windows(series), (y - self._target_mean) / self._target_scale
            for at in range(washout, len(series), BATCH_ROWS):
                batch, wanted = windows[at : at + BATCH_ROWS], y[at : at + BATCH_ROWS]
                if (known := ~np.isnan(wanted).any(axis=1)).any():
                    moments.add(batch.reshape(len(batch), -1)[known], wanted[known])
        weights = np.zeros((moments.features, ys[0].shape[1]))
        least = np.full(weights.shape[1], np.inf)
        for power in range(-11, 5):
            ridge = Ridge(moments, 10.0**power)
            errors = ridge.expected_errors()[-1]
            for m in np.flatnonzero(errors < least):
                weights[:, m], least[m] = ridge.weights(int(m), moments.features), errors[m]
        self._bias = ridge.target_means - ridge.feature_means @ weights
        self._weights = weights.reshape(x.shape[1], self._window, -1)
        return self

    def predict(self, x: Floats) -> Floats:
        """One row for each step of a series."""
        scaled = np.einsum("tcw,cwm->tm", self._windows(x), self._weights) + self._bias
        return np.asarray(self._target_mean + self._target_scale * scaled)

    def _windows(self, x: Floats) -> Floats:
        padded = np.pad((x - self._mean) / self._scale, ((self._window - 1, 0), (0, 0)), "edge")
        return sliding_window_view(padded, self._window, axis=0)


def pooled_baseline(
    xs: list[Floats], labels: np.ndarray, unseen: list[Floats], segments: int, classes: bool = True
) -> np.ndarray:
    """The labels of `unseen` sequences by a classifier's readout, on the pooled inputs alone.

    If they are not `classes`, the labels are numbers, and come back as a column.
    """
    x, (names, indices) = np.concatenate(xs), np.unique(labels, return_inverse=True)
    mean, scale = x.mean(axis=0), 3 * np.where(x.std(axis=0) > 0, x.std(axis=0), 1)

    def pooled(sequence: Floats) -> Floats:
        rows = np.column_stack([(sequence - mean) / scale, np.ones(len(sequence))])
        parts = np.split(rows, -(-len(rows) * np.arange(1, segments) // segments))
        return np.concatenate([part.sum(axis=0) for part in parts]) / len(rows)

    jitter = within_covariance([sequence / scale for sequence in xs])
    targets = np.eye(len(names))[indices] if classes else labels[:, None] - labels.mean()
    examples = Examples([], targets, np.ones(len(xs)), np.arange(len(xs)), classes)
    fit = fit_scores(np.array([pooled(s) for s in xs]), examples, jitter)
    scores = np.array([pooled(s) for s in unseen]) @ fit.weights
    return np.asarray(names[scores.argmax(axis=1)] if classes else scores + labels.mean())


def smoothed_baseline(
    xs: list[Floats], known: Flags, labels: np.ndarray, unseen: list[Floats], rows: int
) -> np.ndarray:
    """The label of each `unseen` row by ridge regression on the inputs, smoothed over some rows."""
    x, (names, indices) = np.concatenate(xs), np.unique(labels, return_inverse=True)
    mean, scale = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    fitted, tested = (
        np.concatenate([lfilter([1], [rows, 1 - rows], (s - mean) / scale, axis=0) for s in part])
        for part in (xs, unseen)
    )
    ridge = Ridge(Moments(x.shape[1]).add(fitted[known], np.eye(len(names))[indices]), 1e-4)
    return np.asarray(names[ridge.predict(tested).argmax(axis=1)])
