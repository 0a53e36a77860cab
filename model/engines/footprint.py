"""What a core's hardware takes, reckoned without building it."""

from dataclasses import dataclass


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

    def __add__(self, other: "Footprint") -> "Footprint":
        return Footprint(
            self.cells + other.cells,
            self.multipliers + other.multipliers,
            self.memories + other.memories,
            max(self.widest_sum, other.widest_sum),
        )
