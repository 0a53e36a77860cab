"""The flags that follow each row through the stages."""

from itertools import pairwise
from typing import NamedTuple

from amaranth import Module, Signal, Value, signed

SHORT_GAP = 8
"""Further than so many stages, a counter is smaller than a shift register."""


class Strobe(NamedTuple):
    """A row is at this stage if `valid`. Lags take their next word when `moved`, or 0 if `cleared`.

    Reset sets those two at every stage, so that it need not reach the datapath itself.
    """

    valid: Signal
    moved: Signal
    cleared: Signal


class Strobes(dict[int, Strobe]):
    """The strobe of each stage that is asked for."""

    def __missing__(self, stage: int) -> Strobe:
        flags = (Signal(name=f"{name}{stage}", init=name != "valid") for name in Strobe._fields)
        return self.setdefault(stage, Strobe(*flags))

    def drive(self, m: Module, begin: Value, ends_sequence: Value, period: int) -> None:
        """Make them all from a flag that comes a clock before stage 0."""

        def enter(stage: int, row: Value, end: Value) -> None:
            valid, moved, cleared = self[stage]
            m.d.sync += [valid.eq(row), moved.eq(row), cleared.eq(row & end)]

        enter(0, begin, ends_sequence)
        for start, end in pairwise(sorted(self)):
            while start < end:
                gap, before = min(end - start, period), self[start]
                if gap > SHORT_GAP:
                    left, ending = Signal(signed(gap.bit_length() + 1), init=-1), Signal()
                    with m.If(before.valid):
                        m.d.sync += [left.eq(gap - 2), ending.eq(before.cleared)]
                    with m.Elif(~left[-1]):
                        m.d.sync += left.eq(left - 1)
                    enter(start := start + gap, left == 0, ending)
                else:
                    after = self[start := start + 1]
                    m.d.sync += [flag.eq(last) for flag, last in zip(after, before, strict=True)]


def countdown(m: Module, restart: Value, clocks: int, advance: Value | int = 1) -> Value:
    """High, but for so many clocks with `advance` after each `restart`."""
    if not clocks:
        return Value.cast(1)
    left = Signal(signed(clocks.bit_length() + 1), init=-1)
    with m.If(restart):
        m.d.sync += left.eq(clocks - 1)
    with m.Elif(advance & ~left[-1]):
        m.d.sync += left.eq(left - 1)
    return left[-1]
