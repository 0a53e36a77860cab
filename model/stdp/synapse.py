"""One synapse, to experiment with."""

import numpy as np

from bitpond.model.base.spec import Ints

from .spec import SynapseSpec


class Synapse(SynapseSpec):
    """A synapse's spec, with the means to run it."""

    def run(self, pre: Ints, post: Ints) -> tuple[Ints, Ints]:
        """The spikes passed on, and the weight after each step, from reset."""
        from .kernel import run_synapse  # Numba is slow to import

        return run_synapse(self, pre, post)

    def window(self, pairs: int = 2000) -> tuple[Ints, np.ndarray]:
        """Each lag from pre to post spike, and the mean change of weight that such a pair makes."""
        reach = self.rule.window + 2
        lags, times = np.arange(-reach, reach + 1), np.arange(3 * reach * pairs)
        changes = []
        for lag in lags:
            pre, post = ((times % (3 * reach) == reach + shift).astype(int) for shift in (0, lag))
            # The bounds are taken away, so that every pair counts.
            weights = self.model_copy(update={"low": -pairs, "high": pairs + 255}).run(pre, post)[1]
            changes.append((weights[-1] - self.weight) / pairs)
        return lags, np.array(changes)
