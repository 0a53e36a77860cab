"""Choosing what stands between a converter and the reservoir."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.signal import welch

from bitpond.model import Channel, Codes, Decimation, Design, InputError, Limits
from bitpond.model.base.spec import Floats, Ints, check_choice, signed_range
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.design import to_words
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.conditioner import Conditioner
from bitpond.model.stages.conditioning import FACTORS, Span
from bitpond.model.stages.kernel import Conditioning

WINDOW, MOST_ROWS = 2048, 200_000
OVERSAMPLED = 1 / 16
"""A signal is decimated only if it then stays below this many cycles a step."""
FEWEST_STEPS = 8000


@dataclass(frozen=True)
class Declared:
    """The scale for an input's declared range, and that range if it is one of `codes`."""

    channel: Channel
    codes: tuple[int, int] | None


def declared(ranges: Any, names: list[str], x: Floats) -> dict[int, Declared]:
    """By input number. `ranges` is (low, high) for all inputs, or those by name or number."""
    if not isinstance(ranges, Mapping):
        ranges = {} if ranges is None else dict.fromkeys(range(len(names)), ranges)
    numbers = {str(c): c for c in range(len(names))} | {name: c for c, name in enumerate(names)}
    found = {}
    for key, pair in ranges.items():
        if str(key) not in numbers:
            raise InputError(f"a range is given for {key!r}, and the inputs are {names[:20]}")
        c = numbers[str(key)]
        found[c] = _declared(names[c], pair, x[:, c])
    return found


def _declared(name: str, pair: Any, values: Floats) -> Declared:
    try:
        low, high = map(float, pair)
    except (TypeError, ValueError):
        raise InputError(f"the range of {name!r} must be (low, high), not {pair!r}") from None
    if not 0 < high - low < np.inf:
        raise InputError(f"the range of {name!r} must rise, and {low:g}:{high:g} does not")
    if (outside := values[(values < low) | (values > high)]).size:
        raise InputError(
            f"{name!r} has {outside.size:,} value(s) outside its declared range "
            f"{low:.10g}:{high:.10g}, the first {outside[0]:.10g}"
        )
    whole = low.is_integer() and high.is_integer() and (values == np.rint(values)).all()
    if whole and signed_range(32)[0] <= low and high <= signed_range(32)[1]:
        span = Span.of(int(low), int(high))
        return Declared(Channel(name=name, offset=span.centre, step=2.0**-span.shift), span[:2])
    step = (high - low) / (2 * signed_range(STATE_BITS)[1])
    return Declared(Channel(name=name, offset=(low + high) / 2, step=step), None)


@dataclass(frozen=True)
class Intake:
    """The `channels` that a core is trained on, and what will stand in front of it."""

    channels: tuple[Channel, ...]
    ranges: dict[int, Declared]
    stages: tuple[Conditioner, ...] = ()

    @classmethod
    def of(cls, channels: tuple[Channel, ...], ranges: dict[int, Declared]) -> Self:
        """With the scales of declared ranges in place of some that were chosen."""
        chosen = (ranges[c].channel if c in ranges else own for c, own in enumerate(channels))
        return cls(tuple(chosen), ranges)

    def limited(self, x: Floats) -> Self:
        """With limits half the signals' range beyond it, or short of a converter's ends."""
        words, _ = to_words(np.array([x.min(axis=0), x.max(axis=0)]), self.channels, STATE_BITS)
        bounds = []
        for c, (low, high) in enumerate(words.T.tolist()):
            own, (least, most) = self.channels[c], signed_range(STATE_BITS)
            if c in self.ranges and (codes := self.ranges[c].codes):
                least, most = (int((code - own.offset) // own.step) for code in codes)
            margin = (high - low) // 2 + 1
            bounds += [
                (min(low, max(low - margin, least + 2)), max(high, min(high + margin, most - 1)))
            ]
        return replace(self, stages=(*self.stages, Limits(bounds=bounds)))

    def decimated(self, factor: int) -> Self:
        """With a decimating filter, unless the factor is 1."""
        check_choice("decimate", factor, (1, *FACTORS))
        more = (Decimation(factor=factor),) if factor > 1 else ()
        return replace(self, stages=(*self.stages, *more))

    def steps(self, x: Floats, lengths: list[int]) -> tuple[Ints, Ints]:
        """The rows and marks that reach the bare core, for sequences laid end to end."""
        words = x.shape[1] + sum(isinstance(stage, Limits) for stage in self.stages)
        rows, marks = to_words(x, self.channels, STATE_BITS)[0], sequence_marks(lengths)
        return Conditioning(self.stages, words, STATE_BITS).run(rows, marks)

    def design(self, core: Any, **fields: Any) -> Design:
        """The design of a bare core that was trained on `steps`. It takes any codes as they are."""
        codes = [
            self.ranges[c].codes if c in self.ranges else None for c in range(len(self.channels))
        ]
        inputs = [
            own.replace(offset=0, step=1) if coded else own
            for own, coded in zip(self.channels, codes, strict=True)
        ]
        first = [Codes(ranges=[None] * core.target_words + codes)] if any(codes) else []
        return Design(
            inputs=inputs, core=core.replace(conditioning=[*first, *self.stages]), **fields
        )


def oversampling(x: Floats) -> int:
    """The greatest decimation that drops nothing but white noise, in both halves of a signal."""
    factors = [factor for factor in FACTORS if len(x) >= factor * FEWEST_STEPS]
    for half in np.array_split(x[-2 * MOST_ROWS :], 2) if factors else ():
        band, (frequencies, powers) = bandwidth(half, 0.99), _spectra(half)
        for factor in list(factors):
            dropped = powers[frequencies > 0.25 / factor][:-1]
            bands = np.array([part.mean(axis=0) for part in np.array_split(dropped, 64)])
            white = bands.max(axis=0) <= 2 * np.median(bands, axis=0) + 1e-10 * powers.sum(axis=0)
            if band * factor > OVERSAMPLED or not white.all():
                factors.remove(factor)
    return max(factors, default=1)


def bandwidth(rows: Floats | Ints, share: float) -> float:
    """The frequency, in cycles a row, below which every channel has that share of its power."""
    frequencies, powers = _spectra(rows[:MOST_ROWS])
    totals = powers.cumsum(axis=0)
    return float(frequencies[max(1, (totals >= share * totals[-1]).argmax(axis=0).max())])


def _spectra(rows: Floats | Ints) -> tuple[Floats, Floats]:
    frequencies, powers = welch(np.asarray(rows, float), nperseg=min(WINDOW, len(rows)), axis=0)
    return frequencies, powers
