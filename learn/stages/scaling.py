"""Choosing how the user's units map to words, and what the chip must do about trends."""

from dataclasses import dataclass

import numpy as np

from bitpond.model import Channel
from bitpond.model.base.spec import Floats, Ints, check_range
from bitpond.model.core.forecaster import NONE, differences
from bitpond.model.design import to_words

FULL_SCALE = 2**15 - 1
LONGEST_LEAD = 2000
BLOCKS = 8
LARGEST = 1e100
"""Beyond this and its inverse, sums of squares leave the range of floating point."""


def channel(name: str, values: Floats, headroom: float = 1.0) -> Channel:
    """A scale for 16 bits, with a margin that grows with how much the extremes vary over time."""
    blocks = np.array_split(values, min(BLOCKS, len(values)))
    lows, highs = np.array([(block.min(), block.max()) for block in blocks]).T
    low, high = lows.min(), highs.max()
    check_range(f"a value of {name!r}", [low, high], -LARGEST, LARGEST)
    span = (high - low) or abs(high) or 1.0
    check_range(f"the range of {name!r}", span, 1 / LARGEST, 2 * LARGEST)
    below, above = np.clip([np.median(lows) - low, high - np.median(highs)], span / 10, span / 2)
    step = headroom * (high - low + below + above) / (2 * FULL_SCALE)
    return Channel(name=name, offset=(low - below + high + above) / 2, step=step)


@dataclass(frozen=True)
class Scaling:
    """A forecaster's units and the logic around its reservoir; see `Forecaster` for the fields.

    `leads[m]` is (c, h) where target m is input c, h rows later.
    """

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    leads: dict[int, tuple[int, int]]
    differenced: tuple[int, ...]
    word_bits: int

    @property
    def anchors(self) -> tuple[int, ...]:
        """A forecast of a differenced input is learnt as a change from that input."""
        sources = (self.leads.get(m, (NONE, 0))[0] for m in range(len(self.outputs)))
        return tuple(c if c in self.differenced else NONE for c in sources)

    @property
    def feedback(self) -> tuple[int, ...]:
        """For each input, the output that forecasts it one row ahead."""
        forecasts = {lead: m for m, lead in self.leads.items()}
        return tuple(forecasts.get((c, 1), NONE) for c in range(len(self.inputs)))

    def training_set(self, x: Floats, y: Floats, marks: Ints) -> tuple[Ints, Floats]:
        """What the reservoir will be given, and what the readout should then make."""
        words, _ = to_words(x, self.inputs, self.word_bits)
        rows = differences(words, marks, self.differenced).clip(-FULL_SCALE - 1, FULL_SCALE)
        return rows.astype(np.int32), readout_targets(y, self.outputs, words, self.anchors)


def readout_targets(
    y: Floats, outputs: tuple[Channel, ...], words: Ints, anchors: tuple[int, ...]
) -> Floats:
    """Targets in output words, less the input words that the chip adds to them."""
    targets = (y - [c.offset for c in outputs]) / [c.step for c in outputs]
    return targets - words[:, list(anchors)] * (np.array(anchors) != NONE)


def choose_scaling(
    xs: list[Floats], ys: list[Floats], input_names: list[str], output_names: list[str]
) -> Scaling:
    """Scales for some sequences of inputs and targets."""
    x, y = np.concatenate(xs), np.concatenate(ys)
    usual = [channel(name, values) for name, values in zip(input_names, x.T, strict=True)]
    longest = max(range(len(xs)), key=lambda n: len(xs[n]))
    found = {m: _lead(xs[longest], target) for m, target in enumerate(ys[longest].T)}
    leads = {m: lead for m, lead in found.items() if lead}
    wandering = [c for c, values in enumerate(xs[longest].T) if _wanders(values)]
    # Differences say nothing of the level, so a wandering target needs an anchor.
    unanchored = [
        m
        for m, values in enumerate(ys[longest].T)
        if _wanders(values) and leads.get(m, (NONE, 0))[0] not in wandering
    ]
    differenced = () if unanchored else tuple(wandering)

    inputs = []
    for c, name in enumerate(input_names):
        if c in differenced:
            largest = max(np.abs(np.diff(part[:, c])).max(initial=0) for part in xs)
            step = max(2 * largest / FULL_SCALE, np.ptp(x[:, c]) / 2**26)
            inputs.append(usual[c].replace(offset=x[:, c].mean(), step=step))
        else:
            inputs.append(channel(name, x[:, c], 4) if _trends(xs[longest][:, c]) else usual[c])
    outputs = [
        inputs[leads[m][0]].replace(name=name)
        if m in leads
        else channel(name, y[:, m], 8 if m in unanchored else 2)
        for m, name in enumerate(output_names)
    ]
    return Scaling(tuple(inputs), tuple(outputs), leads, differenced, 32 if differenced else 16)


def _lead(x: Floats, target: Floats) -> tuple[int, int] | None:
    """The input of which a target is a later copy, and by how many rows; the nearest if several."""
    x, target = x[:20_000], target[:20_000]
    reach = min(LONGEST_LEAD, len(x) // 2)
    probes = np.linspace(0, len(x) - reach - 1, 12).astype(int)
    ahead = x[probes + np.arange(1, reach + 1)[:, None]]
    tolerance = 1e-6 * (np.ptp(target) or 1)
    likely = (np.abs(ahead - target[probes, None]) <= tolerance).mean(axis=1) > 0.6
    for shift, c in np.argwhere(likely)[:64].tolist():
        h = shift + 1
        if np.mean((x[h:, c] - target[:-h]) ** 2) <= 0.01 * np.mean((x[:, c] - target) ** 2):
            return c, h
    return None


def _drift(values: Floats) -> tuple[float, float]:
    """The share of the variance that lies between long blocks, and of that, in a straight line."""
    if len(values) < 4 * BLOCKS:
        return 0.0, 0.0
    means = np.array([block.mean() for block in np.array_split(values, BLOCKS)])
    if means.std() <= 1e-9 * np.ptp(values) or not np.ptp(values):
        return 0.0, 0.0
    return means.var() / values.var(), np.corrcoef(means, np.arange(BLOCKS))[0, 1] ** 2


def _trends(values: Floats) -> bool:
    between, straight = _drift(values)
    return between > 0.1 and straight > 0.75


def _wanders(values: Floats) -> bool:
    """Whether the past range says little of the future's, as with a trend or a random walk."""
    return _trends(values) or _drift(values)[0] > 0.5
