"""A delay loop on the chip."""

from bitpond.model.delay.spec import DelayLoop

from .footprint import Footprint
from .memory import address_bits

WIRED_GROUPS = 8
"""A mask that takes at most so many clocks a frame is wires; a longer one is a table."""


def loop_footprint(loop: DelayLoop, lanes: int) -> Footprint:
    """About what the loop takes, at so many nodes a clock."""
    width, (nodes, fan_in), groups = loop.width, loop.sources.shape, loop.nodes // lanes
    digits = sum(int(tap).bit_count() for tap in loop.taps)
    choices = groups - 1 if groups <= WIRED_GROUPS else loop.channels + 4
    lane = width * (fan_in * (2 + 0.6 * choices) + 5) + 1.2 * digits * (width + 2)
    lane += width * (loop.reach.bit_length() + 6) * bool(loop.slip)
    shared = width * (1.5 * loop.channels + len(loop.taps) + loop.difference + loop.reach)
    memories = [(width, 1 << width)] * lanes
    memories += [(width * lanes, groups * frames) for frames in (loop.delay_frames, 1)]
    if groups > WIRED_GROUPS:
        entry = width + fan_in * (address_bits(loop.channels) + 3)
        memories += [(entry, nodes // lanes)] * lanes
    return Footprint(100 + shared + lanes * lane, memories=tuple(memories))
