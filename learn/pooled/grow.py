"""Growing a pooled network: thousands of candidates learn the targets, and a few imitate them.

Picking a few neurons for the targets themselves would memorise a small training set. The answers
of all the candidates together are smoother, and can be had for any number of altered copies.
"""

import numpy as np

from bitpond.learn.settings import NetworkSettings, Progress
from bitpond.model import Reservoir
from bitpond.model.base.spec import Floats
from bitpond.model.core.kernel import reservoir_states
from bitpond.model.network.spec import MAX_LAG, MAX_NEURONS

from .candidates import SEVERAL_CHANNELS, WAVEFORM, Proposer
from .examples import Examples
from .features import joined, pooled_means
from .filters import draw_filters, filter_count
from .imitation import picked, readout, standardised
from .neurons import FOLD, Neurons, Signals
from .scores import Scores
from .teacher import fit_teacher

EXAMPLES, WITH_COPIES, CANDIDATES, VARIATIONS = 20, 7, 30, 8
"""The most of each that growth uses, for each neuron up to `POOL_NEURONS`."""
POOL_NEURONS, ROUNDS, MOST_COPIES = 200, 3, 10
MOST_ROWS, ROWS_WITH_COPIES, FILTER_ROWS = 2_000_000, 600_000, 30_000
HISTORY_WORDS = 1 << 14
"""Past states that the neurons may need kept: one of the iCE40 UltraPlus's large RAMs."""
SEGMENT_GAIN = 1.25
"""More segments must cut the held-out error so many times: they need the length known ahead."""


def grow(
    examples: Examples,
    settings: NetworkSettings,
    segment_counts: list[int],
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Reservoir, Scores]:
    """A network for some examples, and its scores for the best of some numbers of segments."""
    size = int(np.clip(settings.neurons, 10, POOL_NEURONS))
    picks = examples.sample(EXAMPLES * size, MOST_ROWS, rng)
    sample = examples.take(picks)
    total = min(
        WITH_COPIES * size, ROWS_WITH_COPIES // sample.lengths.mean(), MOST_COPIES * len(sample)
    )
    shown = sample.with_copies(max(int(total) - len(sample), 0), rng)
    proposer = _proposer(shown, settings, segment_counts[-1], rng)
    filters, signals = proposer.filters.neurons, proposer.signals
    channels, first = shown.sequences[0].shape[1], signals.states.shape[1]
    wanted = settings.neurons - len(filters)

    neurons = _copies(first) + proposer.fresh(max(CANDIDATES * size, 3 * wanted))
    finest = signals.means(neurons)
    progress(0.3)
    tried = []
    for segments in segment_counts:
        features = standardised(_merged(finest, segments))
        teacher = fit_teacher(features.reshape(-1, len(shown)), shown, len(sample))
        tried.append((teacher.loss * SEGMENT_GAIN ** (segments - 1), segments, teacher, features))
    _, segments, teacher, features = min(tried, key=lambda entry: entry[0])
    del tried, finest

    for turn in range(ROUNDS):
        progress(0.5 + 0.4 * turn / ROUNDS)
        kept = picked(features, teacher.answers, shown.weights, first, wanted)
        more = proposer.variations(neurons[kept[first:]], max(VARIATIONS * size, wanted))
        new = standardised(_merged(signals.means(more), segments))
        neurons, features = neurons[kept] + more, np.concatenate([features[kept], new])

    # The last choice is among twice as many, run bit for bit, so that it knows of stream noise.
    spare = min(wanted, MAX_NEURONS - settings.neurons)
    neurons = neurons[picked(features, teacher.answers, shown.weights, first, wanted + spare)]
    finalists = (filters + neurons[first:]).reservoir(settings.arithmetic, channels)
    means = pooled_means(finalists, shown, segments)
    means = means.reshape(len(shown), segments, -1)
    features = standardised(means[..., :-1].T)
    kept = picked(features, teacher.answers, shown.weights, first, wanted)
    reservoir = (filters + neurons[kept[first:]]).reservoir(settings.arithmetic, channels)

    means, answers, weights = (
        means[..., [*kept, -1]].reshape(len(shown), -1),
        teacher.answers,
        shown.weights,
    )
    if len(rest := examples.take(np.setdiff1d(np.arange(len(examples)), picks))):
        means = np.vstack([means, pooled_means(reservoir, rest, segments)])
        answers, weights = np.vstack([answers, rest.targets]), np.r_[weights, rest.weights]
    biases = slice(reservoir.nodes, None, reservoir.nodes + 1)
    fitted, moments = readout(means, biases, answers, weights, classes=examples.classes)
    held_out = teacher.held_out + (means @ fitted - answers)[: len(sample)]
    return reservoir, Scores(fitted, moments, held_out, picks, teacher.loss)


def _proposer(
    examples: Examples, settings: NetworkSettings, segments: int, rng: np.random.Generator
) -> Proposer:
    """Filters that suit some examples, with their states."""
    lengths, lead_in, arithmetic = examples.lengths, examples.lead_in, settings.arithmetic
    reach = min(lead_in or int(np.median(lengths)) - 1, MAX_LAG)
    few = examples.take(examples.sample(len(examples), FILTER_ROWS, rng)).sequences
    few = [sequence[:FILTER_ROWS] for sequence in few]
    channels = few[0].shape[1]
    nodes = channels + filter_count(settings.neurons)
    reach = max(min(reach, HISTORY_WORDS // nodes), 1)
    filters = draw_filters(few, arithmetic, settings.neurons, reach, rng, timed=not lead_in)
    rows, marks = joined(examples.sequences)
    if len(filters.neurons):
        rows = reservoir_states(filters.neurons.reservoir(arithmetic, channels), rows, marks)
    spare = 16 - arithmetic.operand_bits
    states = (rows >> spare << spare | 1 << spare >> 1).astype(np.int16, copy=False)
    starts, pooled = lengths.cumsum() - lengths, (lengths - lead_in)[:, None]
    cuts = starts[:, None] + lead_in - (-pooled * np.arange(segments + 1) // segments)
    style = WAVEFORM if channels == 1 else SEVERAL_CHANNELS
    return Proposer(arithmetic, filters, Signals(states, starts, cuts), reach, style, rng)


def _copies(nodes: int) -> Neurons:
    """Stand-ins for the inputs and the filters, whose own means are features too."""
    sources, ones = np.arange(nodes)[:, None].repeat(3, axis=1), np.ones(nodes)
    return Neurons(
        sources, 0 * sources, np.outer(ones, [1, 0, 0]), ones, ones, np.full(nodes, FOLD)
    )


def _merged(means: Floats, segments: int) -> Floats:
    return means if means.shape[1] == segments else means.sum(axis=1, keepdims=True)
