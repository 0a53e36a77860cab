"""The time-delay reservoir's spec: one non-linear node in a loop, in integers."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Spec, check_range, check_shape, signed_range
from bitpond.model.network.spec import MAX_CHANNELS, MAX_FAN_IN, MAX_NEURONS

WIDTHS = (5, 12)
MAX_DELAY_FRAMES = 16
MAX_SHIFT = 15
LOOK_BACK = 64
"""Filter, difference and asynchronous readout reach back fewer nodes than this."""
LAG_FRACTION = 10
MAX_REACH = 31
BLEND_BITS = 3
"""An asynchronous readout interpolates between two nodes in steps of an eighth."""


class DelayLoop(Spec):
    """Each frame of `channels` words is spread over K virtual nodes, which queue up in time.

    Phases have `width` bits for 0..pi, and wrap round. With n counting the nodes of a sequence, k
    the node's place in its frame, and every value 0 before the sequence:

        u[n]   = offsets[k] + sum over j of (word sources[k, j] >> shifts[k, j]), each term
                 inverted where it is `negative`
        phi[n] = u[n] + (s[n - K * delay_frames] >> fraction)
        f[n]   = table[phi[n] - phi[n - difference]], or table[phi[n]] if `difference` is 0
        s[n]   = (sum over j of taps[j] * f[n - j]) >> tap_bits

    The state is s[n - lag] in the top bits of 16. The lag, in 1,024ths of a node, moves by `slip`
    each frame: up from 0 to `reach` nodes or, if `slip` is negative, down from there.
    """

    kind: Literal["delay"] = "delay"
    channels: int
    width: int
    sources: IntArray
    shifts: IntArray
    negative: IntArray
    offsets: IntArray
    delay_frames: int
    difference: int
    table: IntArray
    fraction: int
    taps: IntArray
    tap_bits: int
    slip: int = 0
    reach: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.sources.ndim != 2 or self.taps.ndim != 1:
            raise InputError("a mask's sources must be a matrix, and the taps a list")
        for name, value, limits in [
            ("the number of input channels", self.channels, (1, MAX_CHANNELS)),
            ("a delay loop's width", self.width, WIDTHS),
            ("the number of nodes", self.nodes, (1, MAX_NEURONS)),
            ("the fan-in", self.sources.shape[1], (1, MAX_FAN_IN)),
            ("delay_frames", self.delay_frames, (1, MAX_DELAY_FRAMES)),
            ("difference", self.difference, (0, LOOK_BACK - 1)),
            ("fraction", self.fraction, (0, 15)),
            ("the number of taps", len(self.taps), (1, LOOK_BACK)),
            ("tap_bits", self.tap_bits, (0, 12)),
            ("reach", self.reach, (0, MAX_REACH)),
            ("slip", self.slip, (-self.reach << LAG_FRACTION, self.reach << LAG_FRACTION)),
        ]:
            check_range(name, value, *limits)
        for name, shape, limits in [
            ("sources", self.sources.shape, (0, self.channels - 1)),
            ("shifts", self.sources.shape, (0, MAX_SHIFT)),
            ("negative", self.sources.shape, (0, 1)),
            ("offsets", (self.nodes,), (0, (1 << self.width) - 1)),
            ("table", (1 << self.width,), signed_range(self.width)),
            ("taps", self.taps.shape, signed_range(14)),
        ]:
            check_shape(name, getattr(self, name), shape)
            check_range(name, getattr(self, name), *limits)
        swing = int(np.abs(self.taps).sum() * np.abs(self.table).max())
        if swing >> self.tap_bits > signed_range(self.width)[1] or not self.taps.any():
            raise InputError("the taps must not all be 0, nor let the filter's output overflow")
        return self

    @property
    def nodes(self) -> int:
        """K, the virtual nodes in a frame. The inputs are not among the states."""
        return len(self.sources)

    @property
    def neurons(self) -> int:
        """The same."""
        return self.nodes

    @property
    def linear_nodes(self) -> int:
        """No node is a plain copy of an input, so a readout has nothing simpler than all."""
        return self.nodes
