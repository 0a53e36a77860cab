"""Mackey-Glass with the forecast fed back: its error at step 84, and its long-run statistics."""

import numpy as np
from common import FITTED, SEEDS, header, row
from scipy.signal import welch

from bitpond.learn import ReservoirRegressor, mackey_glass
from bitpond.model.base.spec import Floats

STEPS, HORIZON, STARTS = 10_000, 84, 50


def peak(series: Floats) -> float:
    frequencies, power = welch(series, nperseg=2048, nfft=16384)
    return float(frequencies[power.argmax()])


def nearest_repeat(series: Floats) -> float:
    """How far the second half is from repeating with its best period, in standard deviations.

    A cycle gives about 0.
    """
    tail = series[len(series) // 2 :]
    return min(float(np.std(tail[lag:] - tail[:-lag])) for lag in range(10, 2000)) / float(
        series.std()
    )


def main() -> None:
    x = mackey_glass(FITTED + STEPS)
    truth, starts = x[FITTED:], FITTED + 20 * np.arange(STARTS)
    header(
        ["Kind", "Seed", "NMSE at step 84", "Mean", "Variance", "Spectral peak", "Nearest repeat"]
    )
    for kind in ("stochastic", "fixed"):
        for seed in SEEDS:
            estimator = ReservoirRegressor(kind, random_state=seed).fit(
                x[: FITTED - 1], x[1:FITTED]
            )
            ends = [estimator.generate(x[start - 500 : start], HORIZON)[-1] for start in starts]
            error = np.mean((ends - x[starts + HORIZON - 1]) ** 2) / truth.var()
            free = estimator.generate(x[:FITTED], STEPS)
            offsets = (f"{f(free) / f(truth) - 1:+.1%}" for f in (np.mean, np.var, peak))
            row(kind, seed, float(error), *offsets, nearest_repeat(free))
    repeat = np.mean((x[starts - 1] - x[starts + HORIZON - 1]) ** 2) / truth.var()
    row("Repeat the last value", "", float(repeat), "", "", "", "")
    row("The true series", "", "", "", "", "", nearest_repeat(truth))


if __name__ == "__main__":
    main()
