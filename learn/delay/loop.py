"""From a delay loop's equations to its integers.

In node spacings, with u the masked input:

    tau x' = -x - y / theta + f(t - K delay_frames - mismatch),   y' = x,   phi = x + u
    f(t) = beta (cos^2(phi(t) - phi(t - difference) + phi0) - cos^2(phi0))
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm

from bitpond.learn.settings import LoopSettings
from bitpond.model import DelayLoop, InputError
from bitpond.model.base.spec import Floats, Ints, check_count, check_range, signed_range
from bitpond.model.delay.spec import (
    LAG_FRACTION,
    LOOK_BACK,
    MAX_DELAY_FRAMES,
    MAX_REACH,
    MAX_SHIFT,
    WIDTHS,
)

SPARE_TAP_BITS = 3
"""Taps have this many bits fewer than states: each of their binary digits costs an adder."""
NEIGHBOURHOOD = 7
MASK_ROWS = 100_000


@dataclass(frozen=True)
class Dynamics:
    """The equations' constants. The readout samples at 1 + `epsilon` node spacings."""

    beta: float = 0.65
    phi0: float = np.pi / 10
    tau: float = 5.0
    theta: float = 53_000.0
    delay_frames: int = 3
    mismatch: int = 0
    difference: int = 7
    epsilon: float = 0.0

    def __post_init__(self) -> None:
        check_range("beta", self.beta, 0, 1.5)
        check_range("phi0", self.phi0, -7, 7)
        check_range("tau", self.tau, 0.01, 16)
        check_range("theta", self.theta, 1, 1e12)
        check_range("epsilon", self.epsilon, -0.1, 0.1)
        check_count("delay_frames", self.delay_frames, 1, MAX_DELAY_FRAMES)
        check_count("mismatch", self.mismatch, 0, LOOK_BACK // 2)
        check_count("difference", self.difference, 0, LOOK_BACK - 1)

    def taps(self, bits: int) -> Ints:
        """The filter's answer to one node's input, cut off where it rounds to nothing."""
        system = np.array([[-1 / self.tau, -1 / (self.tau * self.theta)], [1, 0]])
        times = np.arange(LOOK_BACK + 1) - self.mismatch
        step = [expm(system * t)[1, 0] / self.tau for t in np.maximum(times, 0)]
        return np.trim_zeros(np.diff(np.rint(np.array(step) * 2**bits)), "b").astype(np.int64)


@dataclass(frozen=True)
class Mask:
    """Node k's phase, in radians, is `offsets[k]` + `weights[k]` . inputs `sources[k]` in -1..1."""

    sources: Ints
    weights: Floats
    offsets: Floats


def random_loop(
    s: LoopSettings, rows: Ints, rng: np.random.Generator, local: bool = False, longest: int = 0
) -> DelayLoop:
    """A delay loop with a random mask that suits some input rows."""
    sample = rows[:: -(-len(rows) // MASK_ROWS)]
    mask = random_mask(rng, sample, s.neurons, s.fan_in, s.input_scaling, s.bias_scaling, local)
    return delay_loop(Dynamics(**s.dynamics), mask, rows.shape[1], s.width, longest)


def random_mask(
    rng: np.random.Generator,
    rows: Ints,
    nodes: int,
    fan_in: int,
    rho: float,
    bias_scaling: float,
    local: bool = False,
) -> Mask:
    """A sparse mask under which each node's phase varies by about `rho` over some input rows.

    Its weights are +-pi times powers of two. In a `local` one, a node and its neighbours read
    neighbouring channels, which suits images.
    """
    check_range("the input scaling", rho, 0, 16)
    check_range("the bias scaling", bias_scaling, 0, 16)
    x, channels, shape = rows / 2**15, rows.shape[1], (nodes, fan_in)
    if local:
        reach = -(-channels // NEIGHBOURHOOD)
        centres = np.arange(nodes)[:, None] * channels // nodes
        sources = (centres + rng.integers(-reach, reach + 1, shape)).clip(0, channels - 1)
    else:
        orders = [rng.permutation(max(nodes, channels))[:nodes] for _ in range(fan_in)]
        sources = np.column_stack(orders) % channels
    # A channel that barely moves is not blown up into noise.
    spreads = np.maximum(x.std(axis=0), max(np.median(x.std(axis=0)), 0.05))
    powers = np.log2(rho / np.sqrt(fan_in) / spreads[sources] / np.pi + 1e-30)
    weights = (
        np.pi * 2 ** np.rint(powers + rng.uniform(-0.5, 0.5, shape)) * rng.choice([-1, 1], shape)
    )
    offsets = rng.uniform(-bias_scaling, bias_scaling, nodes)
    return Mask(sources, weights, offsets - (weights * x.mean(axis=0)[sources]).sum(axis=1))


def delay_loop(
    dynamics: Dynamics, mask: Mask, channels: int, width: int, longest: int = 0
) -> DelayLoop:
    """The nearest integer loop. `longest` is the most frames over which the readout slips."""
    check_range("a delay loop's width", width, *WIDTHS)
    d, unit, nodes = dynamics, np.pi / 2**width, len(mask.offsets)
    tap_bits = width - SPARE_TAP_BITS
    taps = d.taps(tap_bits)
    phases = np.arange(2**width) * unit
    response = d.beta * (np.cos(phases + d.phi0) ** 2 - np.cos(d.phi0) ** 2) / unit
    swing = np.abs(response).max() * max(np.abs(taps).sum() / 2**tap_bits, 1)
    fraction = int(min(np.floor(np.log2((signed_range(width)[1] - 1) / (swing + 1e-9))), 15))
    if fraction < 0:
        raise InputError(f"beta {d.beta} is too large for this filter: lower it, or raise theta")

    shifts = np.rint(np.log2(2**15 * unit / np.abs(mask.weights))).clip(0, MAX_SHIFT)
    slip = round(-d.epsilon * nodes * 2**LAG_FRACTION)
    if d.epsilon and not 0 < abs(slip) <= MAX_REACH << LAG_FRACTION:
        raise InputError(
            f"epsilon times the nodes must be from 0.001 to {MAX_REACH} in size, "
            f"not {abs(d.epsilon) * nodes:.2g}"
        )
    # Every shift rounds down, by half a step on average, and the offsets make up for it.
    offsets = mask.offsets / unit + (mask.sources.shape[1] + 1) / 2
    return DelayLoop(
        channels=channels,
        width=width,
        sources=mask.sources,
        shifts=shifts.astype(int),
        negative=mask.weights < 0,
        offsets=np.rint(offsets).astype(int) % 2**width,
        delay_frames=d.delay_frames,
        difference=d.difference,
        table=np.rint(response * 2**fraction).astype(int),
        fraction=fraction,
        taps=taps,
        tap_bits=tap_bits,
        slip=slip,
        reach=min(-(-abs(slip) * max(longest, 1) >> LAG_FRACTION), MAX_REACH),
    )
