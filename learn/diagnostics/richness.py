"""How much variety a reservoir's states offer to a readout."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Floats, Ints

LEVELS = 256
SATURATED_BEYOND, SATURATED_SHARE = 0.95, 0.9
MAX_NEURONS = 1024


@dataclass(frozen=True)
class Richness:
    """Figures of some states. Dead neurons count only in `entropy`.

    `eigenvalues` are those of the correlation matrix E[x x^T], falling. `effective_rank` is the
    exponential of the entropy of the centred states' singular values. `correlations` holds one
    coefficient for each pair of neurons. These three look at no more than 1,024 neurons, evenly
    spread. `entropy` is the mean over neurons, in bits, at 256 levels. A `saturated` neuron is
    within 5% of full scale 90% of the time, and a `dead` one is any other that never moves.
    """

    neurons: int
    eigenvalues: Floats
    effective_rank: float
    correlations: Floats
    entropy: float
    dead: Ints
    saturated: Ints

    @property
    def eigenvalue_spread(self) -> float:
        """The largest eigenvalue over the smallest, which sets how slowly LMS learns."""
        return float(self.eigenvalues[0] / self.eigenvalues[-1]) if len(self.eigenvalues) else 1.0

    @property
    def mean_correlation(self) -> float:
        """The mean size of the pairs' coefficients."""
        return float(np.abs(self.correlations).mean()) if len(self.correlations) else 0.0


def richness(states: ArrayLike) -> Richness:
    """Measure (steps, neurons) states, as `transform` gives them: 32,768 stands for 1."""
    x = as_sequences(np.asarray(states), "states")[0] / 2**15
    still = np.ptp(x, axis=0) == 0
    pinned = (np.abs(x) > SATURATED_BEYOND).mean(axis=0) >= SATURATED_SHARE
    levels = ((x + 1) * LEVELS / 2).clip(0, LEVELS - 1).astype(int)
    bits = np.mean([_entropy(np.bincount(column)) / np.log(2) for column in levels.T])
    live = x[:, ~still][:, :: -(-x.shape[1] // MAX_NEURONS)]
    centred = live - live.mean(axis=0)
    covariance = centred.T @ centred / len(x)
    deviations = np.sqrt(np.diag(covariance))
    singular = np.sqrt(np.linalg.eigvalsh(covariance).clip(0))
    rounding = 2.0**-30 / 12  # the variance that 16-bit states have in any case
    return Richness(
        neurons=x.shape[1],
        eigenvalues=np.linalg.eigvalsh(live.T @ live / len(x))[::-1].clip(rounding),
        effective_rank=float(np.exp(_entropy(singular))) if len(singular) else 0.0,
        correlations=(covariance / np.outer(deviations, deviations))[
            np.triu_indices(len(covariance), 1)
        ],
        entropy=float(bits),
        dead=np.flatnonzero(still & ~pinned),
        saturated=np.flatnonzero(pinned),
    )


def _entropy(amounts: Any) -> float:
    return float(entr(amounts / amounts.sum()).sum())
