"""A design's contents as the chip stores them. The hardware is built with this image in its
RAM, and the serial driver reads and writes the same image, 16 bits at a time.
"""

from dataclasses import dataclass

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.network.arithmetic import STATE_BITS, Stochastic
from bitpond.model.network.spec import BIAS_BITS, GAIN_BITS, LEAK_FRACTION, Reservoir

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


def reservoir_regions(reservoir: Reservoir) -> dict[str, Region]:
    """One row per neuron, in a region for each pipeline stage, and the activation tables."""
    r, node_bits, synapses = reservoir, address_bits(reservoir.nodes), range(reservoir.fan_in)

    def per_neuron(**fields: tuple[int, Ints]) -> dict[str, tuple[int, Ints]]:
        unused = (len(r.delays), 0)
        return {name: (bits, np.pad(values, unused)) for name, (bits, values) in fields.items()}

    sources = {f"node{k}": (node_bits, r.sources[:, k]) for k in synapses}
    sources |= {f"lag{k}": (1, r.lags[:, k]) for k in synapses}
    if isinstance(r.arithmetic, Stochastic):
        ends = np.abs(r.weights).cumsum(axis=1)  # the last slot always ends with the period
        weights = {f"end{k}": (r.arithmetic.weight_bits + 1, ends[:, k]) for k in synapses[:-1]}
        weights |= {f"negative{k}": (1, (r.weights[:, k] < 0).astype(int)) for k in synapses}
    else:
        weights = {f"weight{k}": (r.arithmetic.width, r.weights[:, k]) for k in synapses}
    drive = per_neuron(
        bias=(BIAS_BITS, r.biases),
        gain=(GAIN_BITS, r.gains),
        table=(address_bits(len(r.tables)), r.activations),
    )
    drive["is_delay"] = (1, (np.arange(r.neurons) < len(r.delays)).astype(int))
    leak = per_neuron(keep=(LEAK_FRACTION, (1 << LEAK_FRACTION) - r.leaks))
    leak["node"] = (node_bits, np.concatenate([r.delays, np.arange(r.first_active, r.nodes)]))
    knots = {"value": r.tables[:, :-1], "rise": np.diff(r.tables)}
    return {
        "sources": Region(per_neuron(**sources)),
        "weights": Region(per_neuron(**weights)),
        "drive": Region(drive),
        "leak": Region(leak),
        "knots": Region({name: (STATE_BITS, values.ravel()) for name, values in knots.items()}),
    }
