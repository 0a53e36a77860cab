"""What a forecaster's network is given to grow on: its delay line, channels and kinds of neuron."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bitpond.learn.network.embedding import far_lags, filter_depth, usual_depth
from bitpond.learn.settings import NetworkSettings
from bitpond.learn.training_set import TrainingSet, sequence_ages
from bitpond.model.network.activation import activation_tables
from bitpond.model.network.definition import ONE

from .candidates import Repertoire, filter_bank
from .fit import Fit
from .network import Network, Neurons
from .windows import Windows

ECHOES = 3
"""More would let the output, once it has saturated, oscillate for ever."""
HISTORY_WORDS = 4096


@dataclass(frozen=True)
class Layout:
    """The `depth` of the inputs' delay line, the I/Q pairs whose `envelopes` are further channels,
    how many past outputs are fed back, whether a bank of `filters` follows the inputs, and what
    may grow on these.
    """

    inputs: int
    depth: int
    repertoire: Repertoire
    envelopes: tuple[tuple[int, int], ...] = ()
    echoes: int = 0
    filters: bool = False

    @classmethod
    def plain(cls, inputs: int, settings: NetworkSettings, full: Repertoire) -> "Layout":
        """The cheapest on the chip: no products, and no lags beyond the delay line."""
        given = settings.embedding is not None
        depth = settings.depth(inputs) if given else usual_depth(inputs, settings.neurons)
        bare = replace(full, reach=depth + 1, late_neurons=0, products=0, resonant=0)
        return cls(inputs, depth, bare)

    @property
    def delays(self) -> int:
        """How many neurons the delay lines take."""
        return self.depth * self.inputs + max(self.echoes - 1, 0)

    @property
    def farthest(self) -> int:
        """The longest lag, if that may be beyond the washout."""
        return max((lag for _, lag in self.repertoire.far), default=0)

    def allowing(self, **more: Any) -> "Layout":
        """With another repertoire."""
        return replace(self, repertoire=replace(self.repertoire, **more))

    def start(self, data: Windows, rng: np.random.Generator) -> Fit:
        """The fit from which growth begins."""
        r = self.repertoire
        lengths = [self.depth + 1] * self.inputs + [1] * len(self.envelopes) + [self.echoes]
        taps = [(c, age) for age in range(max(lengths)) for c, n in enumerate(lengths) if age < n]
        tables = (activation_tables(r.activations) / ONE).astype(np.float32)
        none = np.zeros((0, r.fan_in), int)
        neurons = Neurons.plain(none, none, none.astype(float), none[:, 0].copy())
        readout = np.zeros((len(data.targets), len(taps) + 1))
        network = Network(
            np.array(taps), self.echoes > 0, tables, neurons, readout, r.resolution, r.steepest
        )
        if self.filters:
            network = filter_bank(network, data.signals[: self.inputs], r, rng)
        return Fit.forced(network, data, 1e-6)

    def windows(self, training: TrainingSet, rows: float, farthest: int = 0) -> Windows:
        """Some rows, with their envelopes. None is scored that would read from before its start."""
        farthest = max(farthest, self.farthest)
        scored = training.scored & (sequence_ages(training.marks) >= farthest)
        training = replace(training.widened(self.envelopes), scored=scored)
        return Windows.of(training, max(training.washout, farthest), int(rows))


def additions(
    training: TrainingSet, settings: NetworkSettings, full: Repertoire, closable: bool
) -> Iterator[Callable[[Layout], Layout]]:
    """The things that are worth trying on top of a plain layout, in the order to try them."""
    inputs = training.rows.shape[1]
    depth, reach = Layout.plain(inputs, settings, full).depth, HISTORY_WORDS // inputs

    def late(old: Layout) -> Layout:
        longer = max(min(full.reach, reach), old.repertoire.reach)
        return old.allowing(reach=longer, late_neurons=full.late_neurons, resonant=full.resonant)

    def multiplying(old: Layout) -> Layout:
        return old.allowing(products=full.products)

    longer = filter_depth(training.excerpt(10_000), settings.neurons)[0]
    if longer > depth and settings.embedding is None:
        yield lambda old: replace(old, depth=longer).allowing(reach=longer + 1)
    if far := far_lags(training, max(longer, depth) + 2, HISTORY_WORDS):
        yield lambda old: multiplying(old).allowing(far=far)
    if training.pairs:  # an envelope is of use mainly as a factor
        yield lambda old: multiplying(replace(old, envelopes=training.pairs))
    if closable and training.targets.shape[1] == 1:
        # Feedback stands in for a long delay line.
        yield lambda old: replace(old, depth=depth, echoes=ECHOES).allowing(reach=depth + 1)
        if inputs <= 2 and settings.fan_in > 2:  # a filter, a curve and a filter
            plain = Layout.plain(inputs, settings, full)
            yield lambda _: replace(late(plain), echoes=ECHOES, filters=True).allowing(echoed=0)
    yield multiplying
    yield late
