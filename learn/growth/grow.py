"""Growth with refinement: add a few neurons, move every weight, and repeat."""

from dataclasses import dataclass, field, replace

import numpy as np

from bitpond.learn.settings import Progress
from bitpond.learn.training_set import HELD_OUT_EVERY
from bitpond.model.base.spec import Floats

from .candidates import Repertoire, propose
from .feedback import forgets, snapped
from .fit import Fit
from .pruning import prune
from .quantisation import arrange, quantise
from .refinement import QUIET, SLACK, Refiner, free_values
from .rounding import Rounding
from .selection import select
from .windows import Windows

CANDIDATES = (100, 500)
PATIENCE = 5
"""Growth ends after this many rounds that do nothing for the held-out rows."""
WORTH = 2.0
"""A neuron must earn this many rows' worth of squared error."""
ROUND_STEPS, FINAL_STEPS = 10, 50
ROUND_WORK, FINAL_WORK = 1.0e10, 6e10
"""Limits on refinement, in multiplications. Counting those, not seconds, keeps fits repeatable."""
BIT_WORTH = 0.15
"""What a bit of width must take off the loss: about as much as its cells would as neurons."""
RESONANT_SHARES, ROUNDED_SHARES = (0.02, 0.05, 0.1), (0.15, 0.3, 0.5, 1.0)
"""Of the neurons that are still to be rounded."""


@dataclass
class Growth:
    """A network as it grows. `fit` is the one to keep, and `effort` scales the work done."""

    fit: Fit
    repertoire: Repertoire
    refiner: Refiner
    effort: float = 1.0
    stalled: bool = False
    losses: dict[int, float] = field(default_factory=dict)
    """The judged loss at each size so far."""

    def __post_init__(self) -> None:
        if self.fit.network.closed:
            self.fit = self._refined(self.fit, ROUND_STEPS, ROUND_WORK)
        self.losses[self.size] = self.fit.judged_loss

    @property
    def size(self) -> int:
        """How many neurons there are."""
        return self.fit.network.neurons.size

    @property
    def gain(self) -> float:
        """What the later half of the neurons took off the loss."""
        half = min(self.losses, key=lambda size: abs(size - self.size / 2))
        return self.losses[half] - self.losses.get(self.size, self.fit.judged_loss)

    def move_to(self, data: Windows) -> None:
        """Carry on with other rows."""
        self.fit = Fit.of(self.fit.network, data, self.fit.penalty).improved(self.fit.network)

    def grow(self, size: int, progress: Progress = lambda share: None) -> None:
        """Add neurons, up to so many, for as long as the held-out rows gain by it."""
        fit, least, waited = self.fit, self.fit, 0
        luck = min(max((2 * HELD_OUT_EVERY / fit.independent_rows) ** 0.5, SLACK), 3 * SLACK)
        while (count := fit.network.neurons.size) < size and waited < PATIENCE:
            wanted = min(max(4, count // 7), size - count)
            for part in filter(None, (wanted // 2, wanted - wanted // 2)):
                fit = self._added(fit, part)
            fit, waited = self._refined(fit, ROUND_STEPS, ROUND_WORK), waited + 1
            progress((count + wanted) / size)
            if fit.judged_loss > least.judged_loss + luck:
                waited += 1
            elif not forgets(fit):
                fit = self.fit
            else:
                self.fit, self.losses[count + wanted] = fit, fit.judged_loss
                if fit.judged_loss < least.judged_loss - 1 / fit.errors.size**0.6:
                    least, waited = fit, 0
        self.stalled = waited >= PATIENCE
        if self.stalled:
            self.fit = least

    def finish(self, size: int) -> None:
        """Prune to at most so many neurons, and refine those at length."""
        fit = self.fit.improved(prune(self.fit, size, WORTH / self.fit.errors.size))
        if self.size > size or (fit.judged_loss < self.fit.judged_loss + SLACK and forgets(fit)):
            self.fit = fit
        noisy = self.repertoire.noise > QUIET  # then there is less to be had
        self._keep(self._refined(self.fit, FINAL_STEPS, FINAL_WORK / (1 + noisy)))

    def fill(self, size: int) -> None:
        """Add neurons until there are so many, whether or not they earn anything yet."""
        while self.size < size:
            self.fit = self._added(self.fit, min(max(4, self.size // 16), size - self.size))

    def narrow(self, rounding: Rounding) -> Rounding:
        """Move to the narrowest of an arithmetic's widths whose noise costs less than it saves."""

        def costs(fit: Fit) -> Floats:  # a narrow state reaches the readout rounded, too
            weights = np.delete(fit.network.readout, fit.network.first - 1, axis=1)
            return fit.costs + (weights**2).sum(axis=1) * fit.network.resolution**2 / 12

        for narrower in rounding.narrower():
            network, step = self.fit.network, 2 * 0.5**narrower.arithmetic.operand_bits
            noise = np.where(network.neurons.products, *narrower.noise[::-1])
            fit = self.fit.improved(replace(network, resolution=step).with_neurons(noise=noise))
            if np.log(costs(fit) / costs(self.fit)).mean() > BIT_WORTH:
                break
            self.fit, rounding = fit, narrower
        return rounding

    def round(self, rounding: Rounding, price: float = 0.0) -> None:
        """Round the weights, a share at a time with refinement between."""
        # Even in fine words, the few weights that set a resonator's poles move them as they round.
        resonant = bool((self.fit.network.loops.sum(axis=1) > 1).any())
        coarse = rounding.coarse and self.size > 0
        for share in RESONANT_SHARES * resonant + ROUNDED_SHARES * coarse:
            damping = max(self.refiner.damping, 0.01)
            network = quantise(self.fit, rounding, share, damping, self.refiner.rng, price)
            self.fit = self.fit.improved(network)
            self._keep(self._refined(self.fit, ROUND_STEPS, ROUND_WORK / 2))
        if coarse:
            self.fit = self.fit.improved(arrange(self.fit, rounding, self.refiner.rng))
        if (
            self.fit.network.closed
        ):  # the loop magnifies the readout's rounding, so neurons offset it
            fit = self.fit
            self.fit = Fit.of(snapped(fit, fit.network.readout), fit.data, fit.penalty)
            self.refiner = replace(self.refiner, frozen=True)
            self._keep(self._refined(self.fit, 2 * ROUND_STEPS * bool(self.size), FINAL_WORK))

    def _keep(self, fit: Fit) -> None:
        if forgets(fit):
            self.fit = fit

    def _added(self, fit: Fit, count: int) -> Fit:
        tried = min(max(len(fit.data.fitted) // 4, CANDIDATES[0]), CANDIDATES[1]) + 4 * count
        candidates = propose(fit, self.repertoire, tried, self.refiner.rng)
        most = self.repertoire.most_products
        if most is not None and fit.network.neurons.products.sum() + count > most:
            spare = most - fit.network.neurons.products.sum()
            candidates = candidates.take(
                ~candidates.products | (candidates.products.cumsum() <= spare)
            )
        return fit.improved(select(fit, candidates, count))

    def _refined(self, fit: Fit, steps: int, work: float) -> Fit:
        values, rows = free_values(fit.network).sum(), len(fit.data.ages)
        step = rows * (len(fit.outputs) * values * (values + 400) + 4 * fit.network.nodes**2)
        step = (step + values**3 / 3) * (1 + fit.network.closed / 2)
        return self.refiner.refine(fit, min(steps, round(self.effort * work / step)))
