"""The integer loops against a floating-point integration of the equations in docs/pll.md."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from bitpond.learn import PLLMatcher, PLLMemory

TAU, HOLD = 1.5, 0.392


def integrated(pull, start, detuning, steps):
    def slopes(_, state):
        phases, speeds = np.split(state, 2)
        return np.concatenate([speeds + detuning, (pull(phases) - speeds) / TAU])

    state, times = np.concatenate([start, 0 * start]), np.arange(steps + 1)
    return solve_ivp(slopes, (0, steps), state, t_eval=times, rtol=1e-7).y[: len(start)].T


def memory_pull(patterns, gain, harmonic=0.15):
    signs = 2.0 * patterns.reshape(len(patterns), -1) - 1
    weights = np.linalg.pinv(signs) @ signs
    return lambda p: (
        gain * ((weights * np.sin(p - p[:, None])).sum(axis=1) - harmonic * np.sin(2 * p))
    )


def apart(a, b):
    return np.abs(np.angle(np.exp(1j * (a - b))))


@pytest.mark.parametrize("seed", range(3))
def test_a_memory_follows_the_equations(seed):
    rng = np.random.default_rng(seed)
    patterns = rng.integers(0, 2, (3, 8, 8))
    image = (patterns[0] + rng.normal(0, 0.3, (8, 8))).clip(0, 1)
    memory = PLLMemory().fit(patterns)
    ours = memory.trajectory(image).reshape(-1, 64)
    theirs = integrated(memory_pull(patterns, 2), ours[0], 0, 200)
    assert apart(ours[0], np.pi * (1 - image.ravel())).max() == pytest.approx(np.pi / 4, abs=0.01)
    assert apart(ours[-1], theirs[-1]).max() < 0.15

    # Steps of two radians are coarse. With an eighth of the gain, the whole paths agree.
    core = memory.design_.core
    gentle = core.replace(shift=core.shift + 3, harmonic=core.harmonic // 8)
    memory.design_ = memory.design_.replace(core=gentle)
    ours = memory.trajectory(image).reshape(-1, 64)
    theirs = integrated(memory_pull(patterns, 2 / 8), ours[0], 0, len(ours) - 1)
    assert apart(ours, theirs).mean() < 0.04 < 0.3 < apart(ours[0], ours[-1]).mean()


def test_a_matcher_follows_the_equations():
    deviations = np.array([0.0, 0.1, -0.19, 0.18, 0.05, -0.15, 0.25, 0.0])
    matcher = PLLMatcher(0.2, coupling=0.125).fit(np.full((1, 8), 0.5))
    ours = matcher.trajectory(0.5 + deviations[None])[:, 0]

    def pull(p):
        return HOLD * (0.125 * np.sin(p[np.arange(8) ^ 1] - p) - np.sin(p))

    theirs = integrated(pull, np.zeros(8), HOLD * deviations / 0.2, len(ours) - 1)
    slipped = np.abs(theirs).max(axis=0) > np.pi
    assert slipped.tolist() == [False] * 6 + [True, False]
    assert apart(ours, theirs)[:, :6].max() < 0.2
    assert apart(ours, theirs)[-1, :6].max() < 0.02
    assert matcher.inspect(0.5 + deviations[None]).failures.ravel().tolist() == [0] * 6 + [1, 1]
