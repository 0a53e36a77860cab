"""The digital phase-locked loop that both PLL networks are made of, and what they share.

A phase is taken against the carrier, in 16 bits for a whole turn. In each step a loop hears the sum
of its inputs as two amplitudes, `i` in phase with the carrier and `q` in quadrature:

    detector    error = (cos(phase) q - sin(phase) i) >> DETECTOR_SHIFT, saturated
    filter      speed += (error - speed) >> FILTER_SHIFT
    oscillator  phase += speed + detuning
"""

from functools import cache

import numpy as np

from bitpond.model.base.spec import Ints, check_range
from bitpond.model.core.spec import Core

PHASE_BITS = 16
RADIAN = 2**PHASE_BITS / (2 * np.pi)
TABLE_BITS = 10
"""The width of a phase as the sine table sees it, and of the table's values."""
DETECTOR_SHIFT, FILTER_SHIFT = 6, 1
UNIT_GAIN = RADIAN * 2 ** (DETECTOR_SHIFT - TABLE_BITS + 1)
"""The amplitude that pulls a loop at right angles to it round by a radian a step."""
MAX_PIXELS = 1 << 14
MAX_STEPS = 10_000


@cache
def sine_table() -> Ints:
    """Sampled between the steps, and odd. With no zero, no loop can rest on an unstable point."""
    sines = np.sin((np.arange(1 << TABLE_BITS) + 0.5) * 2 * np.pi / (1 << TABLE_BITS))
    return 2 * np.floor(sines * 2 ** (TABLE_BITS - 2)).astype(np.int64) + 1


class PllCore(Core):
    """One loop for each pixel. A row is a whole image, from -32,768 for black to 32,767 for white.

    Its states are the loops' last phases. Rows are independent, and marks have no effect.
    """

    steps: int

    @property
    def pixels(self) -> int:
        """How many loops there are."""
        raise NotImplementedError

    def check_size(self) -> None:
        """Refuse a network beyond the limits."""
        check_range("the number of pixels", self.pixels, 2, MAX_PIXELS)
        check_range("the number of steps", self.steps, 8, MAX_STEPS)

    def state_name(self, index: int) -> str:
        return f"the phase of loop {index}"
