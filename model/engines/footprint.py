"""What a core's hardware takes, reckoned without building it."""

from dataclasses import dataclass

LARGE_BITS = 8192
"""A scratch memory of more bits goes in large single-port RAM, on chips that have some."""


@dataclass(frozen=True)
class Footprint:
    """Logic cells of a 4-input LUT and a flip-flop each, 16-bit multipliers, and memories.

    Memories are (width, depth). The longest carry chain is that of the `widest_sum`. Counts of
    cells are formulas fitted to iCE40 builds.
    """

    cells: float = 0
    multipliers: int = 0
    memories: tuple[tuple[int, int], ...] = ()
    widest_sum: int = 0
    scratch: tuple[tuple[int, int], ...] = ()
    """Memories that need one port and no initial contents."""
    registers: float = 0
    """Flip-flops with no logic before them, beyond those in `cells`."""
    adders: int = 0
    """How many carry chains a pipeline of adders has."""

    def __add__(self, other: "Footprint") -> "Footprint":
        return Footprint(
            self.cells + other.cells,
            self.multipliers + other.multipliers,
            self.memories + other.memories,
            max(self.widest_sum, other.widest_sum),
            self.scratch + other.scratch,
            self.registers + other.registers,
            self.adders + other.adders,
        )
