"""The integer loop against its own definition, and against the differential equations."""

import numpy as np
import pytest
from designs import random_delay_classifier, random_loop
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

from bitpond.learn.delay.loop import Dynamics, Mask, delay_loop, random_mask
from bitpond.model import InputError, Mark
from bitpond.model.core.kernel import reservoir_states

NODES, FRAMES = 53, 20
ROWS = np.random.default_rng(0).integers(-(2**14), 2**14, (FRAMES, 4))


def states_of(loop, rows):
    return reservoir_states(loop, rows, np.zeros(len(rows), np.uint8)).ravel()


def node_by_node(loop, rows):
    """`DelayLoop`'s docstring, a node at a time."""
    phi, f, s, states = {}, {}, {}, []
    for n in range(len(rows) * loop.nodes):
        frame, k = divmod(n, loop.nodes)
        terms = rows[frame, loop.sources[k]] >> loop.shifts[k]
        u = loop.offsets[k] + np.where(loop.negative[k], ~terms, terms).sum()
        phi[n] = u + (s.get(n - loop.nodes * loop.delay_frames, 0) >> loop.fraction)
        before = phi.get(n - loop.difference, 0) if loop.difference else 0
        f[n] = loop.table[(phi[n] - before) % len(loop.table)]
        s[n] = sum(tap * f.get(n - j, 0) for j, tap in enumerate(loop.taps)) >> loop.tap_bits
        start = 1024 * loop.reach * (loop.slip < 0)
        whole, eighths = divmod(np.clip(start + frame * loop.slip, 0, 1024 * loop.reach) // 128, 8)
        near, far = s.get(n - whole, 0), s.get(n - whole - 1, 0)
        states.append(near + (far - near) * eighths // 8 << 16 - loop.width)
    return states


@given(
    seeds,
    st.fixed_dictionaries(
        {
            "nodes": st.sampled_from([1, 2, 9, 70]),
            "width": st.integers(5, 12),
            "delay_frames": st.integers(1, 4),
            "difference": st.sampled_from([0, 1, 7, 63]),
            "slip": st.integers(-3072, 3072),
        }
    ),
)
def test_the_kernel_equals_the_definition(seed, options):
    loop, rows = random_loop(seed, **options), 2 * ROWS[:12, :3]
    assert states_of(loop, rows).tolist() == node_by_node(loop, rows)


def integrated(d, mask, substeps):
    """x at the end of each node, by small steps in floating point, seen one delay later."""
    u = (mask.offsets + (ROWS[:, mask.sources] / 2**15 * mask.weights).sum(axis=2)).ravel()
    delay, lag, dt = NODES * d.delay_frames * substeps, d.difference * substeps, 1 / substeps
    x, y, phi, f, xs = 0.0, 0.0, {}, {}, [0.0]
    for t in range(len(u) * substeps + delay):
        drive = f.get(t - delay - d.mismatch * substeps, 0) - y / d.theta
        x, y = drive + (x - drive) * np.exp(-dt / d.tau), y + x * dt
        phi[t] = x + u[min(t // substeps, len(u) - 1)]
        angle = phi[t] - (phi.get(t - lag, 0) if lag else 0) + d.phi0
        f[t] = d.beta * (np.cos(angle) ** 2 - np.cos(d.phi0) ** 2)
        xs.append(x)
    times = np.arange(len(u)) * (1 + d.epsilon) + 1
    return np.interp(times * substeps + delay, range(len(xs)), xs)


def deviation(made, wanted, substeps=16):
    mask = random_mask(np.random.default_rng(1), ROWS, NODES, 3, 0.4, 0.5)
    loop = delay_loop(made, mask, 4, 12, FRAMES)
    x, exact = (
        states_of(loop, ROWS) * np.pi / 2.0 ** (16 + loop.fraction),
        integrated(wanted, mask, substeps),
    )
    return np.sqrt(np.mean((x - exact) ** 2)) / exact.std()


@pytest.mark.parametrize(
    "dynamics",
    [
        Dynamics(),
        Dynamics(phi0=2 * np.pi / 5, beta=0.7),
        Dynamics(difference=0, delay_frames=1, mismatch=2),
        Dynamics(tau=2, theta=10),
        Dynamics(epsilon=-0.002),
    ],
)
def test_the_integer_loop_follows_the_equations(dynamics):
    # Most of the deviation comes from holding the feedback steady through each node.
    assert deviation(dynamics, dynamics) < 0.12


def test_rounding_alone_costs_little():
    assert deviation(Dynamics(theta=1e9), Dynamics(theta=1e9), substeps=1) < 0.02


@pytest.mark.parametrize(
    "change", [{"beta": 0.5}, {"difference": 6}, {"epsilon": -0.002}, {"theta": 50}]
)
def test_that_comparison_tells_other_equations_apart(change):
    assert deviation(Dynamics(), Dynamics(**change)) > 0.2


def test_rows_that_a_sum_has_no_room_for_are_reported():
    marks = np.zeros(12, np.uint8)
    marks[5] = Mark.END_SEGMENT
    flagged = random_delay_classifier(0, step_bits=2).saturates(np.zeros((12, 3)), marks)
    assert np.flatnonzero(flagged).tolist() == [4, 5, 10, 11]


def test_an_asynchrony_that_would_round_to_nothing_is_refused():
    mask = Mask(np.zeros((5, 1), int), np.ones((5, 1)), np.zeros(5))
    with pytest.raises(InputError, match="epsilon times the nodes"):
        delay_loop(Dynamics(epsilon=1e-6), mask, 1, 8)
