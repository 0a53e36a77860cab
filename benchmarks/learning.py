"""What learning on the chip is worth: LMS after a sudden change, and STDP under slow drift."""

from typing import Any

import numpy as np
from common import header, linear_error, row, unseen_error
from scipy import stats
from scipy.signal import lfilter

from bitpond.learn import ReservoirRegressor, memory_capacity
from bitpond.model import Mark, Stdp
from bitpond.model.base.spec import Floats

BEFORE, AFTER, SCORED = 4000, 18_000, 2000
RULES = {
    "Default": Stdp(),
    "Fast, window 1": Stdp(rate=0.25, window=1),
    "Slow, window 15": Stdp(rate=0.002, window=15),
    "Potentiation only": Stdp(depression=0),
    "Depression twice as strong": Stdp(depression=2),
    "Default, in training only": Stdp(),
}


def narma(u: Floats, memory: Any, product: Any, echo: Any) -> Floats:
    """A NARMA10-like system whose three coefficients may vary from step to step."""
    a, b, c = np.broadcast_arrays(memory, product, echo, u)[:3]
    y = np.zeros(len(u) + 1)
    for t in range(9, len(u)):
        feedback = a[t] * y[t] + 0.04 * y[t] * y[t - 9 : t + 1].sum()
        y[t + 1] = min(feedback + b[t] * u[t - 9] * u[t] + c[t] * u[t - 3] + 0.1, 1)
    return y[1:]


def changing(name: str, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A task whose system changes at row `BEFORE`."""
    steps = BEFORE + AFTER + SCORED
    late = np.arange(steps) >= BEFORE
    if name.startswith("NARMA"):
        u = rng.uniform(0, 0.5, steps)
        y = narma(u, 0.3 - 0.1 * late, 1.5 - 0.5 * late, 0.3 * late)
        return u, y + ("noise" in name) * rng.normal(0, y[late].std() / 10, steps)
    symbols, tail = rng.choice([-3.0, -1, 1, 3], steps), [0.091, -0.05, 0.04, 0.03, 0.01]
    old, new = (
        lfilter(h + tail, 1, symbols)
        for h in ([0.08, -0.12, 1, 0.18, -0.1], [0.08, 0.1, 1, -0.15, 0.12])
    )
    q = np.where(late, new, old)
    received = q + (0.036 - 0.072 * late) * q**2 - 0.011 * q**3
    return received + rng.normal(0, received.std() * 10 ** (-28 / 20), steps), np.roll(symbols, 4)


def lms() -> None:
    header(
        ["NMSE after a change", "Frozen", "LMS", "Refitted", "Ridge, refitted", "LMS / refitted"]
    )
    for name in (
        "NARMA, 20 dB of noise on the target",
        "NARMA, clean target",
        "Channel equalisation",
    ):
        runs = []
        for seed in range(5):
            x, y = changing(name, np.random.default_rng(seed))
            online = ReservoirRegressor(online=True, random_state=seed).fit(x[:BEFORE], y[:BEFORE])
            plain = online.design_.replace(core=online.design_.core.replace(lms=None), settings={})
            refitted = ReservoirRegressor.from_design(plain).refit(
                x[BEFORE:-SCORED], y[BEFORE:-SCORED]
            )
            predictions = (online.predict(x), online.predict(x, y), refitted.predict(x))
            errors = [unseen_error(p, y, BEFORE + AFTER) for p in predictions]
            runs.append(
                [*errors, linear_error(x[BEFORE:, None], y[BEFORE:], AFTER), errors[1] / errors[2]]
            )
        row(name, *np.median(runs, axis=0).tolist())


def drifting(rule: Stdp, seed: int, in_training_only: bool) -> Floats:
    """With STDP, then without: memory capacity, and the error of a fixed and of an LMS readout."""
    rng, t = np.random.default_rng(seed), np.arange(30_000)
    noise, wave = rng.uniform(-1, 1, len(t)), np.sin(t / 3000)
    u = 0.25 + 0.08 * wave + (0.12 + 0.04 * np.cos(t / 4500)) * noise
    y = narma(u, 0.3 + 0.05 * wave, 1.5, 0)
    # Both arms start from one network, trained with synapses all but still.
    settings = {"stdp": Stdp(rate=2**-12), "online": True, "random_state": seed, "embedding": 10}
    design = ReservoirRegressor(**settings).fit(u[:15_000], y[:15_000]).design_
    design, arms = design.replace(core=design.core.replace(stdp=rule)), []
    first = (design, 0)
    if in_training_only:
        adapted = ReservoirRegressor(**settings | {"stdp": rule}).fit(u[:15_000], y[:15_000])
        first = (adapted.design_, Mark.FREEZE_SYNAPSES)
    for arm, freeze in (first, (design, Mark.FREEZE_SYNAPSES)):
        states = arm.core.model().run(*arm.encode(u, freeze=freeze), states=True).states
        features = np.column_stack([states / 2**15, np.ones(len(t))])
        fitting = features[5000:20_000]
        gram = fitting.T @ fitting + 1e-5 * len(fitting) * np.eye(features.shape[1])
        fixed = features @ np.linalg.solve(gram, fitting.T @ y[5000:20_000])
        errors = [unseen_error(p, y, 20_000) for p in (fixed, arm.predict(u, None, y, freeze))]
        arms.append([memory_capacity(states[10_000:], noise[10_000:], 60), *errors])
    return np.array(arms)


def stdp() -> None:
    header(["STDP over frozen", "Memory capacity", "Error, offline readout", "Error, LMS readout"])
    for name, rule in RULES.items():
        runs = np.array([drifting(rule, seed, "training" in name) for seed in range(10)])
        ratios = runs[:, 0] / runs[:, 1]
        low, high = stats.t.interval(0.95, len(ratios) - 1, ratios.mean(axis=0), stats.sem(ratios))
        row(
            name,
            *(
                f"{m:.2f} ({a:.2f} to {b:.2f})"
                for m, a, b in zip(ratios.mean(axis=0), low, high, strict=True)
            ),
        )
    row("Frozen, absolute", *(f"{value:.3g}" for value in np.median(runs[:, 1], axis=0)))


if __name__ == "__main__":
    lms()
    stdp()
