"""The readout's least-mean-squares update, compiled."""

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints
from bitpond.model.network.definition import ONE

from .spec import BIAS_FEATURES, RESIDUE_BITS


@compiled
def adapt_readout(
    weights: Ints, biases: Ints, residues: Ints, m: int, states: Ints, error: int, shift: int
) -> None:
    """One LMS update of output m, in place; see `Lms`."""
    error, nodes = min(max(error, -ONE), ONE - 1), weights.shape[1]
    for n in range(nodes):
        weights[m, n], residues[m, n] = _nudged(
            weights[m, n], residues[m, n], error * states[n] >> shift
        )
    high, low = divmod(biases[m], BIAS_FEATURES[0])
    high, residues[m, nodes] = _nudged(high, residues[m, nodes], error * BIAS_FEATURES[0] >> shift)
    biases[m] = high * BIAS_FEATURES[0] + low


@inlined
def _nudged(weight: int, residue: int, step: int) -> tuple[int, int]:
    limit = ONE << RESIDUE_BITS
    whole = min(max((weight << RESIDUE_BITS) + residue + step, -limit), limit - 1)
    return whole >> RESIDUE_BITS, whole & (1 << RESIDUE_BITS) - 1
