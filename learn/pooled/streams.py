"""Streams with a label on each row, and the windows and stretches that training cuts from them."""

from dataclasses import dataclass, replace

import numpy as np

from bitpond.model.base.spec import Floats, Ints

from .examples import Examples

UNLABELLED = -1
STRETCHES = 40


@dataclass(frozen=True)
class Streams:
    """Sequences of words, each row's class or `UNLABELLED`, and each class's weight."""

    sequences: list[Ints]
    labels: list[Ints]
    weights: Floats

    def usual_run(self) -> float:
        """For how many rows a label usually lasts, counting any unlabelled ones that follow."""
        starts = [np.flatnonzero(own != UNLABELLED) for own in self.labels]
        pairs = zip(starts, self.labels, strict=True)
        changes = [(rows[np.diff(own[rows], prepend=-1) != 0], len(own)) for rows, own in pairs]
        return float(np.median(np.concatenate([np.diff(rows, append=n) for rows, n in changes])))

    def stretches(self, window: int) -> Ints:
        """For each row, the number of its stretch of time, which is held out as a whole."""
        rows = sum(map(len, self.labels))
        return np.arange(rows) // max(rows // STRETCHES, min(4 * window, rows // 5), 1)

    def windows(self, most: int, length: int, rng: np.random.Generator) -> Examples:
        """Windows that end in labelled rows, each after as many rows again, or after zeros."""
        labels, lengths = np.concatenate(self.labels), [len(own) for own in self.labels]
        known = np.flatnonzero(labels != UNLABELLED)
        # Each class has some, and half of a window's rows or more are of its class if any are.
        pure = labels[known] == labels[np.maximum(known - length // 2, 0)]
        count, ends = min(most, 4 * len(known) // length + 1), []
        for number in range(len(self.weights)):
            own = labels[known] == number
            rows = known[own & pure] if (own & pure).any() else known[own]
            ends += list(rng.choice(rows, min(len(rows), int(count * own.mean()) + 4), False))
        starts, words = np.cumsum([0, *lengths]), np.concatenate(self.sequences)
        places = np.array(ends)[:, None] + np.arange(1 - 2 * length, 1)
        begun = places >= starts[starts.searchsorted(ends, "right") - 1, None]
        windows, classes = words[places * begun] * begun[..., None], labels[ends]
        targets, groups = np.eye(len(self.weights))[classes], self.stretches(length)[ends]
        return Examples(list(windows), targets, self.weights[classes], groups, lead_in=length)

    def excerpt(self, rows: int, piece: int) -> "Streams":
        """About so many rows, in pieces that are spread over the whole and over every class."""
        if (total := sum(map(len, self.labels))) <= rows:
            return self
        pieces = [
            (words[at : at + piece], own[at : at + piece])
            for words, own in zip(self.sequences, self.labels, strict=True)
            for at in range(0, len(own), piece)
        ]
        kept: set[int] = set()
        for number in range(len(self.weights)):
            having = [n for n, (_, own) in enumerate(pieces) if number in own]
            count = max(len(having) * rows // total, min(len(having), 5))
            kept |= {having[n] for n in np.linspace(0, len(having) - 1, count).astype(int)}
        sequences, labels = zip(*(pieces[n] for n in sorted(kept)), strict=True)
        return replace(self, sequences=list(sequences), labels=list(labels))

    def with_class(self, words: Ints) -> "Streams":
        """One more stream, all of one more class, which weighs no more than an average one."""
        classes, rows = len(self.weights), sum(int((own >= 0).sum()) for own in self.labels)
        weights = np.r_[self.weights, min(1, rows / classes / len(words))]
        return Streams(
            [*self.sequences, words], [*self.labels, np.full(len(words), classes)], weights
        )
