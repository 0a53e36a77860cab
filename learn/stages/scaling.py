"""Choosing how the user's units map to words, and what the chip must do about trends."""

from dataclasses import dataclass, field

import numpy as np

from bitpond.learn.training_set import TrainingSet, hold_out
from bitpond.model import Channel
from bitpond.model.base.spec import Flags, Floats, Ints, check_range
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.design import to_words
from bitpond.model.stages.reference import differences
from bitpond.model.stages.spec import NONE

from .conditioning import Declared
from .drift import probe_loss, trends, wanders

FULL_SCALE = 2**15 - 1
LONGEST_LEAD = 2000
BLOCKS = 8
LEVEL_GAIN, TREND_GAIN = 1.05, 2.0
"""A wandering input, or a trending one, keeps its level if that cuts the error so many times."""
PROBE_WASHOUT = 20
SINGLY = 6
"""Up to so many wandering inputs are judged one by one."""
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

    `leads[m]` is (c, h) where target m is input c, h rows later. `pairs` are inputs I and Q.
    """

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    leads: dict[int, tuple[int, int]]
    differenced: tuple[int, ...]
    pairs: tuple[tuple[int, int], ...] = ()
    ranges: dict[int, Declared] = field(default_factory=dict)

    @property
    def word_bits(self) -> int:
        """Levels need wide words where it is their changes that fill 16 bits."""
        return 32 if self.differenced else 16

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
    xs: list[Floats],
    ys: list[Floats],
    scored: Flags,
    input_names: list[str],
    output_names: list[str],
    paired: bool = False,
    ranges: dict[int, Declared] | None = None,
) -> Scaling:
    """Scales for some sequences of inputs and targets. `paired` inputs were complex numbers.

    An input that wanders is differenced, so that it cannot leave its range, unless held-out rows
    show that a target needs its level. One with a declared range has that range's scale.
    """
    x, y, marks = np.concatenate(xs), np.concatenate(ys), sequence_marks([len(x) for x in xs])
    longest = max(range(len(xs)), key=lambda n: len(xs[n]))
    found = {m: _lead(xs[longest], target) for m, target in enumerate(ys[longest].T)}
    leads = {m: lead for m, lead in found.items() if lead}
    ranges = ranges or {}
    wandering = tuple(c for c, v in enumerate(xs[longest].T) if c not in ranges and wanders(v))
    trending = {c for c in wandering if trends(xs[longest][:, c])}
    levels = [channel(n, x[:, c], 4 if c in trending else 1) for c, n in enumerate(input_names)]
    pairs = _pairs(x, wandering, paired)
    for i, q in pairs:  # their envelope must fit too
        step = 1.1 * np.hypot(x[:, i], x[:, q]).max() / FULL_SCALE
        levels[i], levels[q] = (levels[c].replace(offset=0, step=step) for c in (i, q))
    levels = [ranges[c].channel if c in ranges else level for c, level in enumerate(levels)]
    pairs = tuple(
        (i, q)
        for i, q in pairs
        if levels[i].offset == levels[q].offset == 0 and levels[i].step == levels[q].step
    )
    changes = {c: _change_channel(input_names[c], [x[:, c] for x in xs]) for c in wandering}
    roaming = {m for m, values in enumerate(ys[longest].T) if wanders(values)}
    own = [channel(n, y[:, m], 8 if m in roaming else 2) for m, n in enumerate(output_names)]

    def scaling(differenced: tuple[int, ...]) -> Scaling:
        inputs = tuple(changes[c] if c in differenced else level for c, level in enumerate(levels))
        outputs = tuple(
            inputs[leads[m][0]].replace(name=output.name) if m in leads else output
            for m, output in enumerate(own)
        )
        return Scaling(inputs, outputs, leads, differenced, pairs, ranges)

    def loss(differenced: tuple[int, ...]) -> float:
        trial = scaling(differenced)
        rows, targets = trial.training_set(x, y, marks)
        units = 2 * np.mean(np.log([output.step for output in trial.outputs]))
        kept = set(wandering) - set(differenced)
        anchoring = {c for c, _ in leads.values()}
        gain = TREND_GAIN if kept & trending & anchoring else LEVEL_GAIN if kept else 1
        training = TrainingSet(rows, marks, targets, scored, hold_out(scored), PROBE_WASHOUT)
        return float(probe_loss(training) + units + np.log(gain) + 1e-3 * len(kept))

    # Differences say nothing of the level, so a target that wanders needs an anchor or the levels.
    if not wandering or any(leads.get(m, (NONE, 0))[0] not in wandering for m in roaming):
        return scaling(())
    losses = {choice: loss(choice) for choice in (wandering, ())}
    for c in wandering if 1 < len(wandering) <= SINGLY else ():
        toggled = tuple(sorted({c} ^ set(min(losses, key=losses.__getitem__))))
        if toggled not in losses:
            losses[toggled] = loss(toggled)
    return scaling(min(losses, key=losses.__getitem__))


def _change_channel(name: str, parts: list[Floats]) -> Channel:
    """A scale at which a signal's changes fill half of 16 bits, and its level fits in 32."""
    values, largest = np.concatenate(parts), max(np.abs(np.diff(p)).max(initial=0) for p in parts)
    step = max(2 * largest / FULL_SCALE, np.ptp(values) / 2**26)
    return Channel(name=name, offset=values.mean(), step=step)


def _pairs(x: Floats, wandering: tuple[int, ...], paired: bool) -> tuple[tuple[int, int], ...]:
    """Neighbouring inputs that were one complex number, or that are spread about 0 as if so."""
    pairs: list[tuple[int, int]] = []
    for i in range(0, x.shape[1] - 1, 1 + paired):
        both = x[:, i : i + 2]
        if {i, i + 1} & {*wandering, *(pairs[-1] if pairs else ())} or not np.ptp(both, 0).all():
            continue
        spreads, ends = np.asarray(both.std(axis=0)), np.r_[both.max(axis=0), -both.min(axis=0)]
        offset = np.abs(both.mean(axis=0)).max() / spreads.max()
        alike = spreads.max() < 1.15 * spreads.min() and ends.max() < 1.6 * ends.min()
        apart = abs(np.mean(both.prod(axis=1))) < 0.3 * spreads.prod()
        if (paired and offset < 4) or (alike and apart and offset < 0.2):
            pairs.append((i, i + 1))
    return tuple(pairs)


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
