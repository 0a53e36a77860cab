"""A network on the serial engine: its RAM map, and what its pipeline costs."""

from typing import Any

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.network.arithmetic import STATE_BITS, Stochastic
from bitpond.model.network.spec import BIAS_BITS, GAIN_BITS, LEAK_FRACTION, Reservoir

from .footprint import Footprint
from .memory import Region, address_bits

MAX_NOISY_LANES = 32
DRAIN_CLOCKS = 30
"""About how long a row takes beyond a clock for each node."""
WAIT_BITS = 5


def most_lanes(streams: Stochastic) -> int:
    """How far streams can be unrolled. Noisy lanes cannot share their comparators."""
    return min(streams.length, MAX_NOISY_LANES) if streams.noisy else streams.length


def pipeline_gap(r: Reservoir) -> int:
    """How many clocks after a neuron is begun another may begin that reads its new state."""
    streams = r.arithmetic
    slow = isinstance(streams, Stochastic) and (streams.noisy or streams.length > 256)
    return 21 + 4 * slow + 4 * bool(r.products)


def waits(r: Reservoir) -> Ints:
    """For each active neuron, the clocks for which it waits until its sources are ready."""
    gap, begun, clock = pipeline_gap(r), np.full(r.nodes, -1 << WAIT_BITS), len(r.delays)
    begun[r.channels : r.first_active] = range(clock)
    found = np.zeros(len(r.sources), np.int64)
    for i, (sources, lags) in enumerate(zip(r.sources, r.lags, strict=True)):
        start = begun[r.first_active + i] = (begun[sources[lags == 0]] + gap).max(initial=clock)
        found[i], clock = start - clock, start + 1
    return found


class History:
    """The circular buffer of the `nodes` that are read with a lag above 1.

    Once a step, each one's previous state is written at its `offset` from a pointer, which then
    moves down by one. A lag of n is therefore n - 1 words past the offset. Each synapse in
    `readers` has a copy of the buffer.
    """

    def __init__(self, r: Reservoir) -> None:
        self.late, reach = r.lags > 1, np.zeros(r.nodes, np.int64)
        np.maximum.at(reach, r.sources[self.late], r.lags[self.late] - 1)
        offsets = reach.cumsum() - reach
        self.nodes, self.offsets = np.flatnonzero(reach), offsets[reach > 0]
        self.bits = address_bits(int(reach.sum()))
        self.places = (offsets[r.sources] + r.lags - 1) % (1 << self.bits)
        self.readers: list[int] = np.flatnonzero(self.late.any(axis=0)).tolist()

    @property
    def words(self) -> int:
        """The size of a copy, and the clocks that it takes to clear."""
        return bool(self.readers) << self.bits

    def structure(self) -> dict[str, Any]:
        """What is fixed in logic."""
        kept = [self.bits, self.nodes.tolist(), self.offsets.tolist()]
        return {"history": kept} if self.readers else {}


def extra_clocks(r: Reservoir) -> int:
    """What waits, products and the history add to a row."""
    saved = len(History(r).nodes)
    history = bool(saved) * (2 + max(0, saved - DRAIN_CLOCKS + 6))
    return int(waits(r).sum()) + history + 4 * bool(r.products)


def network_footprint(r: Reservoir, lanes: int) -> Footprint:
    """About what the pipeline and its copies of the states take."""
    arithmetic, fan_in = r.arithmetic, r.fan_in
    widths = [arithmetic.state_bits] + [arithmetic.operand_bits] * fan_in
    shared = Footprint(340, 3, tuple((width, 2 * r.nodes) for width in widths))
    if copies := len((history := History(r)).readers):
        cells = 60 + copies * (2 * history.bits + arithmetic.operand_bits + 10)
        buffers = ((arithmetic.operand_bits, history.words),) * copies
        table = (history.bits + address_bits(r.nodes), len(history.nodes))
        shared += Footprint(cells, memories=(table,), scratch=buffers)
    if r.products:
        shared += Footprint(160, multipliers=not isinstance(arithmetic, Stochastic))
    if not isinstance(arithmetic, Stochastic):
        return shared + Footprint(fan_in * (7 * arithmetic.width - 20), multipliers=fan_in)
    comparators = 1.15 * arithmetic.operand_bits * (2 * fan_in - 1)
    lane = 3 + (comparators if arithmetic.noisy else 1.45 * fan_in)
    return shared + Footprint(80 * fan_in + lanes * lane)


def network_regions(reservoir: Reservoir) -> dict[str, Region]:
    """One row per neuron, in a region for each pipeline stage, and the activation tables."""
    r, node_bits, synapses = reservoir, address_bits(reservoir.nodes), range(reservoir.fan_in)

    def per_neuron(**fields: tuple[int, Ints]) -> dict[str, tuple[int, Ints]]:
        unused = (len(r.delays), 0)
        return {name: (bits, np.pad(values, unused)) for name, (bits, values) in fields.items()}

    history = History(r)
    widths = [max(node_bits, history.bits * (k in history.readers)) for k in synapses]
    places = np.where(history.late, history.places, r.sources)
    sources = {f"node{k}": (widths[k], places[:, k]) for k in synapses}
    sources |= {f"lag{k}": (1, np.minimum(r.lags[:, k], 1)) for k in synapses}
    sources |= {f"late{k}": (1, history.late[:, k].astype(int)) for k in history.readers}
    sources = per_neuron(**sources)
    if (clocks := np.pad(waits(r), (len(r.delays), 1))[1:]).any():  # of the next neuron
        sources |= {"waits": (1, np.sign(clocks)), "wait": (WAIT_BITS, clocks)}
    if isinstance(r.arithmetic, Stochastic):
        ends = np.abs(r.weights).cumsum(axis=1)  # the last slot always ends with the period
        weights = {f"end{k}": (r.arithmetic.weight_bits + 1, ends[:, k]) for k in synapses[:-1]}
        weights |= {f"negative{k}": (1, (r.weights[:, k] < 0).astype(int)) for k in synapses}
    else:
        weights = {f"weight{k}": (r.arithmetic.width, r.weights[:, k]) for k in synapses}
    if r.products:
        weights["product"] = (1, r.is_product.astype(int))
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
        "sources": Region(sources),
        "weights": Region(per_neuron(**weights)),
        "drive": Region(drive),
        "leak": Region(leak),
        "knots": Region({name: (STATE_BITS, values.ravel()) for name, values in knots.items()}),
    }
