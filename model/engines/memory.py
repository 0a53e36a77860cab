"""A design's contents as the chip stores them. The hardware is built with this image in its
RAM, and the serial driver reads and writes the same image, 16 bits at a time.
"""

from dataclasses import dataclass

import numpy as np

from bitpond.model.base.spec import Ints

WORD_BITS = 16
STATES_COLUMN = 0
"""The bus column that holds the states. The regions' columns follow it, in order."""


@dataclass(frozen=True)
class Region:
    """A table whose rows pack named fields, first field lowest: {name: (bits, value per row)}."""

    fields: dict[str, tuple[int, Ints]]
    plastic: bool = False
    """Whether the chip changes it as it learns."""

    @property
    def rows(self) -> int:
        """The table's depth."""
        return len(next(iter(self.fields.values()))[1])

    @property
    def widths(self) -> dict[str, int]:
        """Each field's width in bits."""
        return {name: bits for name, (bits, _) in self.fields.items()}

    def columns(self) -> list[Ints]:
        """The rows cut into 16-bit words, lowest first."""
        bits = np.hstack(
            [values[:, None] >> np.arange(n) & 1 for n, values in self.fields.values()]
        )
        words = np.split(bits, range(WORD_BITS, bits.shape[1], WORD_BITS), axis=1)
        return [word @ (1 << np.arange(word.shape[1])) for word in words]

    def unpack(self, columns: list[Ints]) -> dict[str, Ints]:
        """The fields, unsigned, in columns like this region's."""
        bits = np.hstack([column[:, None] >> np.arange(WORD_BITS) & 1 for column in columns])
        parts = np.split(bits, np.cumsum(list(self.widths.values())), axis=1)
        return {
            n: p @ (1 << np.arange(p.shape[1])) for n, p in zip(self.fields, parts, strict=False)
        }


def bus_columns(regions: dict[str, Region]) -> dict[int, Ints]:
    """Every stored column, by its number on the bus."""
    columns = [column for region in regions.values() for column in region.columns()]
    return dict(enumerate(columns, STATES_COLUMN + 1))


def plastic_columns(regions: dict[str, Region]) -> dict[str, range]:
    """The bus columns of each region that learns."""
    found, start = {}, STATES_COLUMN + 1
    for name, region in regions.items():
        found[name] = range(start, start := start + len(region.columns()))
    return {name: columns for name, columns in found.items() if regions[name].plastic}


def address_bits(depth: int) -> int:
    """The width of an index into `depth` things."""
    return max(depth - 1, 1).bit_length()
