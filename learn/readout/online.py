"""Designs that keep learning: RLS on the host, and the set-up of LMS on the chip."""

import numpy as np

from bitpond.model import Lms, Readout
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.readout.spec import RESIDUE_BITS

from .fit import FULL_POWER, Choice, integer_readout
from .ridge import Moments, Ridge

PRIOR_SWING = 2**12
LMS_HEADROOM = 3
"""Bits by which a readout's weights may grow on the chip."""


class Rls:
    """Recursive least squares in information form, which takes rows in blocks of any size.

    Each new row scales the weight of all before it by `forgetting`. The result is what the textbook
    recursion gives, without its loss of precision on nearly dependent states.
    """

    def __init__(self, moments: Moments, choices: list[Choice]) -> None:
        self.moments, self.choices = moments, choices

    @classmethod
    def near(cls, readout: Readout) -> "Rls":
        """A start that knows no rows, only a readout to stay near until rows say otherwise."""
        nodes = readout.weights.shape[1]
        sizes = [len(np.trim_zeros(weights, "b")) or nodes for weights in readout.weights]
        probes = PRIOR_SWING * np.vstack([np.eye(nodes), -np.eye(nodes)])
        answers = (probes @ readout.weights.T + readout.biases) / 2.0**readout.shifts - 0.5
        return cls(Moments(nodes).add(probes, answers), [Choice(size, 1e-10) for size in sizes])

    def update(self, states: Ints, targets: Floats, forgetting: float = 1.0) -> None:
        """Take in the next rows."""
        check_range("forgetting", forgetting, 0.5, 1)
        ages = np.arange(len(states))[::-1]
        self.moments.scale(forgetting ** len(states))
        self.moments.add(states, targets, np.float64(forgetting) ** ages)

    def readout(self, headroom: int = 0) -> Readout:
        """The best integer readout so far."""
        ridges = {p: Ridge(self.moments, p * FULL_POWER) for p in {c.penalty for c in self.choices}}
        return integer_readout([(ridges[c.penalty], c.size) for c in self.choices], headroom)


def lms_for(readout: Readout, moments: Moments, rate: float) -> Lms:
    """LMS whose step removes up to a share `rate` of a row's error, on such states."""
    check_range("the learning rate", rate, 1e-4, 1)
    nodes = moments.features
    power = np.trace(moments.products[:nodes, :nodes]) / moments.count + 2.0**28
    shift = np.log2(power / rate) - RESIDUE_BITS - readout.shifts.min()
    residues = np.full((len(readout.weights), nodes + 1), 1 << RESIDUE_BITS - 1)
    return Lms(shift=int(np.clip(np.ceil(shift), 0, 30)), residues=residues)


def rescaled(readout: Readout, shifts: Ints) -> Readout:
    """A readout at other shifts, or at the nearest to them at which its weights still fit."""
    spare = np.minimum(shifts - readout.shifts, LMS_HEADROOM)
    weights, biases = (
        np.rint(readout.weights * 2.0 ** spare[:, None]),
        np.rint(readout.biases * 2.0**spare),
    )
    return Readout(
        weights=weights.astype(int), biases=biases.astype(int), shifts=readout.shifts + spare
    )
