"""The stages' specs. A core lists its own in `before` and `after`."""

from dataclasses import dataclass
from typing import TypeAlias

NONE = -1
"""In a list of inputs or outputs: none."""
POOLED_BITS = 12
"""How many of a state's top bits are pooled."""
STEP_FEATURE = (1 << POOLED_BITS - 1) - 1
"""A constant that is pooled after the last node, so that its weight is a bias per step."""


@dataclass(frozen=True)
class FreeRun:
    """On a row marked `FEED_BACK`, input c takes the last word of output `outputs[c]`."""

    outputs: tuple[int, ...]


@dataclass(frozen=True)
class Differencing:
    """These inputs become their change since the last row, which is 0 on a sequence's first.

    Every input is then saturated to 16 bits.
    """

    inputs: tuple[int, ...]


@dataclass(frozen=True)
class Envelopes:
    """For each pair of channels I and Q, one more: the root of I^2 + Q^2, rounded down."""

    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class OutputFeedback:
    """For each of these outputs, one more channel: its last word, or 0 at a sequence's start."""

    outputs: tuple[int, ...]


@dataclass(frozen=True)
class Anchors:
    """Output m has input word `inputs[m]` added to it, and is then saturated."""

    inputs: tuple[int, ...]


@dataclass(frozen=True)
class Pooling:
    """Sums over each segment of a sequence, the last of which runs to its end.

    A segment's rows beyond 2**step_bits are left out, so that no sum can overflow.
    """

    segments: int
    step_bits: int


@dataclass(frozen=True)
class Smoothing:
    """Leaky sums: each step adds a state, and takes off the old sum shifted right by `bits`."""

    bits: int


@dataclass(frozen=True)
class Hysteresis:
    """The class that won last in this sequence has `margin` added to its score."""

    margin: int


@dataclass(frozen=True)
class Mean:
    """Each score over the number of steps that were pooled, rounded down."""


@dataclass(frozen=True)
class ArgMax:
    """After so many scores, the number of the first best one."""

    scores: int


InputStage: TypeAlias = FreeRun | Differencing | Envelopes | OutputFeedback
OutputStage: TypeAlias = Anchors | Pooling | Smoothing | Hysteresis | Mean | ArgMax
