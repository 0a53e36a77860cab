"""From class scores to decisions: probabilities, and the answer "none of these"."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter
from scipy.special import log_softmax

from bitpond.model.base.spec import Floats, Ints

from .examples import Examples, as_words
from .scores import Scores

FEWEST_STRANGERS, MOST_STRANGERS = 40, 400


def temperature(scores: Floats, targets: Floats, weights: Floats) -> float:
    """What held-out scores are divided by, for their softmax to give the best probabilities.

    As in Platt's method, the truth is not taken for certain, or flawless scores would get 0.
    """
    doubt = 1 / (len(scores) + 2)
    truth = (1 - doubt) * targets + doubt * (1 - targets) / (targets.shape[1] - 1)

    def surprise(power: float) -> float:
        return float(-weights @ (truth * log_softmax(scores / np.exp(power), axis=1)).sum(axis=1))

    middle = np.log(scores.std() + 1e-12)
    return float(np.exp(minimize_scalar(surprise, bounds=(middle - 6, middle + 6)).x))


def with_strangers(examples: Examples, rng: np.random.Generator) -> Examples:
    """One more class, the last, of made-up signals: noise of any colour, tones and silence."""
    classes, rows = examples.targets.shape[1], np.concatenate(examples.sequences)
    count = int(np.clip(len(examples) // classes, FEWEST_STRANGERS, MOST_STRANGERS))
    mean, spread, made = rows.mean(axis=0), rows.std(axis=0), list[Ints]()
    for length in rng.choice(examples.lengths, count):
        shape, pitch = (length, len(mean)), np.pi * 0.003 ** rng.random()
        noise = lfilter([1], [1, -np.cos(pitch)], rng.normal(size=shape), axis=0)
        tone = np.sin(pitch * np.arange(length)[:, None] + rng.uniform(0, 7, len(mean)))
        wave = [noise / (noise.std() + 1e-9), 1.4 * tone, 0.03 * rng.normal(size=shape)]
        level = rng.normal(size=len(mean)) * rng.integers(2)
        made.append(
            as_words(mean + spread * (level + wave[len(made) % 3] * 3 ** rng.normal(0, 0.6)))
        )
    return replace(
        examples,
        sequences=examples.sequences + made,
        targets=np.vstack(
            [np.pad(examples.targets, ((0, 0), (0, 1))), np.eye(classes + 1)[[-1] * count]]
        ),
        weights=np.r_[examples.weights, np.full(count, min(1, len(examples) / classes / count))],
        groups=np.r_[examples.groups, examples.groups.max() + 1 + np.arange(count)],
    )


def rejecting(scores: Scores, examples: Examples, share: float, nodes: int) -> Scores:
    """The last class's bias moved until it wins that share of the others' held-out examples."""
    known = scores.held_out[examples.targets[scores.judged, -1] == 0]
    raised = np.zeros(known.shape[1])
    raised[-1] = np.quantile(known[:, :-1].max(axis=1) - known[:, -1], share, method="weibull")
    weights = scores.weights.copy()
    weights[nodes :: nodes + 1] += raised
    return replace(scores, weights=weights, held_out=scores.held_out + raised)
