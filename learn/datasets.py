"""Generated benchmark signals."""

import numpy as np

from bitpond.model.base.spec import Floats, check_range


def mackey_glass(steps: int = 5000, delay: int = 17) -> Floats:
    """The chaotic Mackey-Glass series in unit time steps from a history of 1.2, scaled to 0..1."""
    check_range("steps", steps, 2, 10**8)
    x = [1.2] * (delay + 1)
    for _ in range(steps):
        past = x[-delay - 1]
        x.append(x[-1] + 0.2 * past / (1 + past**10) - 0.1 * x[-1])
    series = np.array(x[-steps:])
    return np.asarray((series - series.min()) / np.ptp(series))


def narma10(steps: int = 5000, seed: int = 0) -> tuple[Floats, Floats]:
    """Uniform inputs u(t) in 0..0.5, and the tenth-order NARMA system's answers y(t + 1).

    Some input draws make the system diverge. There the last 50 inputs are drawn again.
    """
    check_range("steps", steps, 1, 10**8)
    rng = np.random.default_rng(seed)
    u, y = [0.0] * 9 + rng.uniform(0, 0.5, steps).tolist(), [0.0] * (steps + 10)
    t = 9
    while t < len(u):
        y[t + 1] = 0.3 * y[t] + 0.05 * y[t] * sum(y[t - 9 : t + 1]) + 1.5 * u[t - 9] * u[t] + 0.1
        t += 1
        if y[t] > 1.2:
            start = max(t - 50, 9)
            u[start:t], t = rng.uniform(0, 0.5, t - start).tolist(), start
    return np.array(u[9:]), np.array(y[10:])
