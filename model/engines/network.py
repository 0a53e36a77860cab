"""A network on the serial engine: its RAM map, and what its pipeline costs."""

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.network.arithmetic import STATE_BITS, Stochastic
from bitpond.model.network.spec import BIAS_BITS, GAIN_BITS, LEAK_FRACTION, Reservoir

from .footprint import Footprint
from .memory import Region, address_bits

MAX_NOISY_LANES = 32


def most_lanes(streams: Stochastic) -> int:
    """How far streams can be unrolled. Noisy lanes cannot share their comparators."""
    return min(streams.length, MAX_NOISY_LANES) if streams.noisy else streams.length


def network_footprint(r: Reservoir, lanes: int) -> Footprint:
    """About what the pipeline and its copies of the states take."""
    arithmetic, fan_in = r.arithmetic, r.fan_in
    widths = [arithmetic.state_bits] + [arithmetic.operand_bits] * fan_in
    shared = Footprint(340, 3, tuple((width, 2 * r.nodes) for width in widths))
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
