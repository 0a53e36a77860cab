"""Sequences with one row of targets each, and altered copies that show what lies between them."""

from dataclasses import dataclass, replace

import numpy as np

from bitpond.model.base.spec import Floats, Ints, signed_range
from bitpond.model.network.arithmetic import STATE_BITS

WARP, GAIN = 0.08, 0.1
"""How much a copy's timing varies, as a share of its length, and how much its amplitude does."""
SHORTEST_CROP = 0.4


@dataclass(frozen=True)
class Examples:
    """Sequences of words. `targets` are one-hot where they are `classes`, and else of variance 1.

    Examples of one of the `groups` are held out together. The first `lead_in` rows of each only
    warm the reservoir up, and are not pooled.
    """

    sequences: list[Ints]
    targets: Floats
    weights: Floats
    groups: Ints
    classes: bool = True
    lead_in: int = 0

    def __len__(self) -> int:
        return len(self.sequences)

    @property
    def lengths(self) -> Ints:
        """Each sequence's number of rows."""
        return np.array([len(sequence) for sequence in self.sequences], np.int64)

    def take(self, picks: Ints) -> "Examples":
        """Some of them, in any order and number."""
        return replace(
            self,
            sequences=[self.sequences[n] for n in picks],
            targets=self.targets[picks],
            weights=self.weights[picks],
            groups=self.groups[picks],
        )

    def sample(self, most: int, rows: int, rng: np.random.Generator) -> Ints:
        """The numbers of at most so many, with at most so many rows unless they are under 50."""
        picks = rng.permutation(len(self))[:most]
        return picks[: max(50, self.lengths[picks].cumsum().searchsorted(rows))]

    def with_copies(self, count: int, rng: np.random.Generator) -> "Examples":
        """These, and then so many copies: of each in turn, moved, scaled and perhaps cropped."""
        numbers = np.arange(len(self) + count)
        more, mean = self.take(numbers % len(self)), np.concatenate(self.sequences).mean(axis=0)
        for n in numbers[len(self) :]:
            turn = n // len(self) + n % len(self)
            moved = _moved(more.sequences[n], turn % 2 == 1, rng)
            if turn % 3 == 2 and not self.lead_in:
                kept = int(np.ceil(len(moved) * rng.uniform(SHORTEST_CROP, 1)))
                moved = moved[rng.integers(len(moved) - kept + 1) :][:kept]
            more.sequences[n] = as_words(mean + (moved - mean) * np.exp(GAIN * rng.normal()))
        return more


def as_words(values: Floats) -> Ints:
    """The nearest input words."""
    return np.rint(values).clip(*signed_range(STATE_BITS)).astype(np.int32)


def _moved(sequence: Ints, warped: bool, rng: np.random.Generator) -> Floats:
    """Shifted by whole rows, which keeps the finest detail, and perhaps warped as well."""
    steps, (shift, stretch, wobble) = np.arange(len(sequence)), rng.normal(size=3)
    along, reach = steps / len(steps), WARP * len(steps)
    places = steps + np.rint(0.3 * reach * shift)
    if warped:
        wave = np.sin(3 * np.pi * along + rng.uniform(0, 7))
        places += reach * (stretch * (along - 0.5) + 0.2 * wobble * wave)
    places = places.clip(0, len(steps) - 1)
    before, after = sequence[places.astype(int)], sequence[np.ceil(places).astype(int)]
    return np.asarray(before + (after - before) * (places % 1)[:, None])
