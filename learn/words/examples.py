"""What a spotter learns from: whatever its own front end finds in recordings and made-up sound."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances

from bitpond.learn.pooled.examples import Examples, as_words
from bitpond.learn.settings import Progress
from bitpond.model import FilterBank, InputError, Microphone, WordFinder
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.front_end import WINDOW_SECONDS
from bitpond.model.stages.sound.kernel import heard

from .sounds import in_noise, stranger, varied

ENOUGH_COPIES, MOST_COPIES = 8000, 25
STRANGERS, FEWEST_STRANGERS = 0.5, 600
"""How many other sounds there are for each word, and at the least."""
LEFTOVERS = 0.2
"""The share of copies whose other pieces are kept, which are mostly just their noise ending."""
MEASURED, COMPARED = 200, 2000


@dataclass(frozen=True)
class Ear:
    """A front end, which takes sound at `rate` with a full scale of 1."""

    bank: FilterBank
    finder: WordFinder
    rate: int

    @classmethod
    def suiting(cls, microphone: Microphone, recordings: list[Floats], segments: int) -> "Ear":
        """With the shorter window, unless some of the words need the longer."""

        def with_window(seconds: float) -> "Ear":
            finder = microphone.finder(seconds)
            finder = finder.replace(shortest=max(finder.shortest, segments))
            return cls(microphone.filter_bank(), finder, microphone.rate)

        short, long = with_window(WINDOW_SECONDS / 2), with_window(WINDOW_SECONDS)
        some = recordings[:: 1 + len(recordings) // MEASURED]
        lengths = [len(rows) for recording in some for rows in long.pieces(recording)[:1]]
        return long if np.quantile(lengths or 0, 0.98) > short.finder.longest else short

    def pieces(self, sound: Floats) -> list[Ints]:
        """The rows of each thing that it finds, the loudest first."""
        return [rows for _, rows in heard(self.bank, self.finder, as_words(sound * 2**15))]


def word_examples(
    ear: Ear,
    recordings: list[Floats],
    classes: np.ndarray,
    labels: Ints,
    weights: Floats,
    rng: np.random.Generator,
    progress: Progress,
) -> Examples:
    """Each recording's loudest piece is its word. Any others are of a last class, as strangers are.

    `labels` number the `classes`, which have `weights`. A recording and its copies are one group.
    """
    names = classes.tolist()
    none, copies = len(weights), int(np.clip(ENOUGH_COPIES // len(recordings), 1, MOST_COPIES))
    found: list[tuple[Ints, int, int]] = []
    silent = []
    for number, (recording, label) in enumerate(zip(recordings, labels, strict=True)):
        if not (clean := ear.pieces(recording)):
            silent.append(number)
            continue
        noisy = (in_noise(varied(recording, rng), ear.rate, rng) for _ in range(copies))
        for copy, pieces in enumerate([clean, *map(ear.pieces, noisy)]):
            pieces = pieces[: 1 if copy and rng.random() > LEFTOVERS else None]
            found += [(rows, none if n else label, number) for n, rows in enumerate(pieces)]
        progress(number / len(recordings))
    words = [(rows, group) for rows, label, group in found if label != none]
    if missing := set(range(none)) - {label for _, label, _ in found}:
        raise InputError(f"no word was heard in any recording of class {names[min(missing)]!r}")
    if silent:
        label = names[labels[silent[0]]]
        message = f"no word was heard in {len(silent):,} recording(s), the first of class {label!r}"
        warnings.warn(f"{message}: they are left out", stacklevel=2)
    count = max(FEWEST_STRANGERS, int(STRANGERS * len(words)))
    strangers = [rows for _ in range(count) for rows in ear.pieces(stranger(ear.rate, rng))]
    strangers = _unlike(strangers, [words[n] for n in rng.permutation(len(words))[:COMPARED]])
    found += [(rows, none, len(recordings) + n) for n, rows in enumerate(strangers)]
    sequences, numbers, groups = map(list, zip(*found, strict=True))
    targets = np.eye(none + 1)[numbers]
    return Examples(sequences, targets, np.r_[weights, 1][numbers], np.array(groups))


def _unlike(strangers: list[Ints], words: list[tuple[Ints, int]]) -> list[Ints]:
    """Less those as near to a word as most words are to another: users' words may be tones."""

    def outlines(sequences: list[Ints]) -> Floats:
        halves = (np.array_split(np.repeat(rows, 2, axis=0), 2) for rows in sequences)
        return np.array([np.ravel([half.mean(axis=0) for half in pair]) for pair in halves])

    known, groups = outlines([rows for rows, _ in words]), np.array([group for _, group in words])
    apart = np.where(groups[:, None] == groups, np.inf, pairwise_distances(known)).min(axis=1)
    near = pairwise_distances(outlines(strangers), known).min(axis=1) < np.median(apart)
    return strangers if near.all() else [s for s, no in zip(strangers, near, strict=True) if not no]
